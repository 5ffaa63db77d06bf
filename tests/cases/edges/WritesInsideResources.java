// verdict: infinite
// loop: WritesInsideResources.main
// ends: no
// The handler of try-with-resources only closes and throws again, so it expects no failure.
import java.io.FileOutputStream;
import java.io.IOException;

public class WritesInsideResources {
    public static void main(String[] args) throws IOException {
        try (FileOutputStream out = new FileOutputStream("/dev/null")) {
            while (args.length == 0) out.write('y');
        }
    }
}
