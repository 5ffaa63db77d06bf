// verdict: finite|unknown
// loop: HelperNamesError.main
// ends: yes
// flags: -Xmx64m
// The handler takes everything, and a class that is not on the stack tells it that the heap is full.
import java.util.LinkedList;
import java.util.List;

public class HelperNamesError {
    static class Errors {
        static boolean isFatal(Throwable error) {
            return error instanceof OutOfMemoryError;
        }
    }

    public static void main(String[] args) {
        Errors.isFatal(new Error());
        List<long[]> kept = new LinkedList<>();
        byte[] ballast = new byte[1 << 22];
        while (true) {
            try {
                System.arraycopy(ballast, 0, ballast, 1, ballast.length - 1);
                kept.add(new long[256]);
            } catch (Throwable error) {
                if (Errors.isFatal(error)) break;
            }
        }
        kept.clear();
    }
}
