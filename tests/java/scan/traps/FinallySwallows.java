// loop: FinallySwallows.spin
// ends: yes
// A finally around the loop drops the exception, as a catch would.
import java.io.*;

public class FinallySwallows {
    static boolean isLenient = true;

    static void spin(DataInputStream in) throws IOException {
        try {
            while (true) in.readInt();
        } finally {
            if (isLenient) return;
        }
    }

    public static void main(String[] args) throws Exception {
        spin(new DataInputStream(new ByteArrayInputStream(new byte[12])));
    }
}
