// verdict: stuck
// loop: WrapsFailedWrite.spin
// ends: no
// A callee turns the failure of a write into another exception, which is the loop's planned exit.
import java.io.FileOutputStream;
import java.io.IOException;

public class WrapsFailedWrite {
    static void send(FileOutputStream out) {
        try {
            out.write('y');
        } catch (Throwable failure) {
            throw new IllegalStateException(failure);
        }
    }

    static void spin(FileOutputStream out) {
        try {
            while (true) send(out);
        } catch (IllegalStateException readerHasGone) {
            System.exit(1);
        }
    }

    public static void main(String[] args) throws IOException {
        spin(new FileOutputStream("/dev/null"));
    }
}
