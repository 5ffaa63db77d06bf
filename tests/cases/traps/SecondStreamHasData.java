// verdict: finite
// loop: SecondStreamHasData.spin
// ends: yes
// One call reads first a stream that is at its end, and much later another that is not.
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

public class SecondStreamHasData {
    static void spin(InputStream empty, InputStream full) throws IOException {
        for (int tries = 0; (tries < 8_000_000 ? empty : full).read() < 0; tries++) { }
    }

    public static void main(String[] args) throws IOException {
        try (InputStream empty = new FileInputStream("/dev/null"); InputStream full = new FileInputStream("/dev/zero")) {
            spin(empty, full);
        }
    }
}
