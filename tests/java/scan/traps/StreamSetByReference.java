// loop: StreamSetByReference.spin
// ends: yes
// System.out is replaced through a method reference.
import java.io.*;
import java.util.Optional;
import java.util.concurrent.FutureTask;

public class StreamSetByReference {
    static void spin() { while (true) System.out.println("again"); }

    public static void main(String[] args) {
        OutputStream broken = new OutputStream() {
            @Override
            public void write(int octet) { throw new IllegalStateException(); }
        };
        Optional.of(new PrintStream(broken)).ifPresent(System::setOut);
        new FutureTask<>(StreamSetByReference::spin, 0).run();
    }
}
