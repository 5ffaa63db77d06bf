// verdict: finite|unknown
// loop: WritesLateToFullDisk.spin
// ends: late
// No handler in the loop's method expects the failure, but the device is full already.
import java.io.FileOutputStream;
import java.io.IOException;

public class WritesLateToFullDisk {
    static long hash;

    static void spin(FileOutputStream out) throws IOException {
        for (long n = 0; ; n++) {
            hash = hash * 31 + n * hash;
            if (n == 20_000_000_000L) out.write('y');
        }
    }

    public static void main(String[] args) {
        try {
            spin(new FileOutputStream("/dev/full"));
        } catch (IOException full) {
            System.out.println(full);
        }
    }
}
