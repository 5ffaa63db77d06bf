// loop: StreamThrows.spin
// ends: yes
// System.out is a stream of the program's own, which throws.
import java.io.OutputStream;
import java.io.PrintStream;

public class StreamThrows {
    static class Limited extends PrintStream {
        int left = 100;

        Limited() { super(OutputStream.nullOutputStream()); }

        @Override
        public void println(String text) { if (--left == 0) throw new IllegalStateException(); }
    }

    static void spin() { while (true) System.out.println("again"); }

    public static void main(String[] args) throws Exception {
        System.setOut(new Limited());
        Thread thread = new Thread(StreamThrows::spin);
        thread.start();
        thread.join();
    }
}
