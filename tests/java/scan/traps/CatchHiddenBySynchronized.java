// loop: CatchHiddenBySynchronized.sum
// ends: yes
// The loop is left by the EOFException that the catch around it expects.
import java.io.*;

public class CatchHiddenBySynchronized {
    int total;

    void sum(DataInputStream in) throws IOException {
        try {
            while (true) {
                synchronized (this) { total += in.readInt(); }
            }
        } catch (EOFException end) { }
    }

    public static void main(String[] args) throws IOException {
        new CatchHiddenBySynchronized().sum(new DataInputStream(new ByteArrayInputStream(new byte[12])));
    }
}
