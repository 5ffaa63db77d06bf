// verdict: stuck
// loop: WritesUntilDeviceFails.spin
// ends: no
// Like yes(1), it writes until a write fails. That is its planned exit, so the device is a named outside thing.
import java.io.FileOutputStream;
import java.io.IOException;

public class WritesUntilDeviceFails {
    static void spin(FileOutputStream out) {
        try {
            while (true) out.write('y');
        } catch (IOException readerHasGone) {
            System.exit(1);
        }
    }

    public static void main(String[] args) throws IOException {
        spin(new FileOutputStream("/dev/null"));
    }
}
