// loop: CallerCatches.spin
// ends: yes
// The catch that expects the exception is in the method's caller.
import java.io.*;

public class CallerCatches {
    static void spin(DataInputStream in) throws IOException { while (true) in.readInt(); }

    public static void main(String[] args) throws Exception {
        try {
            spin(new DataInputStream(new ByteArrayInputStream(new byte[12])));
        } catch (EOFException end) {
            System.out.println("done");
        }
    }
}
