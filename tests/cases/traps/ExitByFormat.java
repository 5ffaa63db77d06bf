// verdict: finite
// loop: ExitByFormat.spin
// ends: yes
// The format throws at the first number that is no code point.
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.IllegalFormatException;

public class ExitByFormat {
    static void spin(PrintStream out) {
        for (int code = 0; ; code++) out.printf("%d = %c%n", code, code);
    }

    public static void main(String[] args) throws IOException {
        try (PrintStream out = new PrintStream(new FileOutputStream("/dev/null"))) {
            spin(out);
        } catch (IllegalFormatException expected) {
            System.out.println("done");
        }
    }
}
