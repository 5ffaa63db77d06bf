// verdict: finite|unknown
// loop: PolicyNamesError.fill
// ends: yes
// flags: -Xmx32m
// The handler asks a predicate, and only the class that implements it names the error.
import java.util.LinkedList;
import java.util.List;
import java.util.function.Predicate;

public class PolicyNamesError {
    static class IsFatal implements Predicate<Object> {
        @Override
        public boolean test(Object error) {
            return error instanceof OutOfMemoryError;
        }
    }

    static void fill(Predicate<Object> isFatal, byte[] ballast) {
        List<long[]> kept = new LinkedList<>();
        while (true) {
            try {
                System.arraycopy(ballast, 0, ballast, 1, ballast.length - 1);
                kept.add(new long[128]);
            } catch (Throwable error) {
                if (isFatal.test(error)) return;
            }
        }
    }

    public static void main(String[] args) {
        Predicate<Object> isFatal = new IsFatal();
        isFatal.test(new Error());
        fill(isFatal, new byte[1 << 22]);
    }
}
