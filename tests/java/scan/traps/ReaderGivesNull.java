// loop: ReaderGivesNull.spin
// ends: yes
// The JDK gives null at the end of the input, which ends the thread.
import java.io.*;
import java.util.concurrent.FutureTask;

public class ReaderGivesNull {
    static int total;

    static void spin(BufferedReader in) throws IOException { while (true) total += in.readLine().length(); }

    public static void main(String[] args) throws Exception {
        new FutureTask<>(() -> { spin(new BufferedReader(new StringReader("a\nb"))); return 0; }).run();
    }
}
