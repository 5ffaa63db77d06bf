// verdict: finite
// loop: ExitByWriteBounds.spin
// ends: yes
// Output may be assumed to work, but not with a range that runs off its array.
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;

public class ExitByWriteBounds {
    static void spin(OutputStream out, byte[] data) throws IOException {
        for (int offset = 0; ; offset++) out.write(data, offset, 1);
    }

    public static void main(String[] args) throws IOException {
        try (OutputStream out = new FileOutputStream("/dev/null")) {
            spin(out, new byte[6_000_000]);
        } catch (IndexOutOfBoundsException expected) {
            System.out.println("done");
        }
    }
}
