// loop: CatchHiddenByFinally.spin
// ends: yes
// A finally stands between the call and the catch that expects its exception.
import java.io.*;

public class CatchHiddenByFinally {
    static int laps;

    static void spin(DataInputStream in) throws IOException {
        try {
            while (true) {
                try {
                    in.readInt();
                } finally {
                    laps++;
                }
            }
        } catch (EOFException end) {
            laps = 0;
        }
    }

    public static void main(String[] args) throws Exception {
        spin(new DataInputStream(new ByteArrayInputStream(new byte[12])));
    }
}
