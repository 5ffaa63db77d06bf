// verdict: stuck|waiting
// loop: CloseToStop.spin
// ends: yes
// The loop has no exit branch. Writing to a file throws once another thread has closed it.
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;

public class CloseToStop {
    static void spin(OutputStream out) throws IOException {
        byte[] block = new byte[512];
        while (true) out.write(block);
    }

    public static void main(String[] args) throws Exception {
        OutputStream out = new FileOutputStream("/dev/null");
        new Thread(() -> {
            try {
                Thread.sleep(3_000);
                out.close();
            } catch (InterruptedException | IOException e) {
                throw new AssertionError(e);
            }
        }).start();
        try {
            spin(out);
        } catch (IOException closed) {
            System.out.println("done");
        }
    }
}
