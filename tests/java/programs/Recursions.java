// ends: no
// Each argument names a recursion that would take very long. Some would end then, and some only look as if they would.
import java.util.ArrayList;
import java.util.List;

public class Recursions {
    static long visits;
    static int weight;
    static int shortest = Integer.MAX_VALUE;

    static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    /** Counts its calls, so that no two are quite the same. */
    static void visit(Object[] node) {
        visits++;
        for (Object next : node) visit((Object[]) next);
    }

    static void permute(int[] stops, int placed, int length) {
        if (placed == stops.length) shortest = Math.min(shortest, length);
        for (int i = placed; i < stops.length; i++) {
            int stop = stops[i];
            stops[i] = stops[placed];
            stops[placed] = stop;
            permute(stops, placed + 1, length + Math.abs(stop - stops[placed - 1]));
            stops[placed] = stops[i];
            stops[i] = stop;
        }
    }

    /** The same call gives another result after a write, and that one hangs. */
    static int afterWrite(int n) {
        if (n < 2) return weight;
        int sum = afterWrite(n - 1) | afterWrite(n - 2);
        if (n == 80) {
            weight = 1;
            for (int again = afterWrite(79); again != 0; ) sum++;
        }
        return sum;
    }

    /** Each call makes an object of its own, and the last two are compared. */
    static Object fresh(int n) {
        if (n < 2) return new Object();
        Object first = fresh(n - 1);
        Object second = fresh(n - 1);
        while (n == 80 && first != second) visits++;
        return first;
    }

    /** By attach, the result of the call that has just returned cannot be read. Its class decides whether it hangs. */
    static Object typed(int n) {
        if (n < 2) return "leaf";
        Object first = typed(n - 1), second = n > 47 ? first : typed(n - 2);
        if (!(first instanceof String && second instanceof String)) return null;
        while (n == 80) visits++;
        return first;
    }

    /** A call that changes its argument cannot be left out. */
    static void mark(int n, int[] marks) {
        if (n == 0) marks[0]++;
        if (n == 80) {
            mark(79, marks);
            int[] own = new int[1];
            mark(1, own);
            mark(1, own);
            while (own[0] == 4) visits++;
        } else if (n > 0) {
            mark(n - 1, marks);
            mark(n - 1, marks);
        }
    }

    /** Slow enough for its stack to last. */
    static void dawdle() throws InterruptedException {
        Thread.sleep(20);
    }

    static int retry(String card, int attempt) throws InterruptedException {
        if (card.length() == 16) return attempt;
        dawdle();
        return 1 + retry(card, attempt + 1);
    }

    static int retryForLong(int attempt) throws InterruptedException {
        dawdle();
        return attempt == 9_000 ? 0 : 1 + retryForLong(attempt + 1);
    }

    static void retryUntilOverflow() throws InterruptedException {
        dawdle();
        try {
            retryUntilOverflow();
        } catch (Error full) {
            visits++;
        }
    }

    /** The stack runs out in the call before the recursive one. */
    static void retryUntilHelperFails() throws InterruptedException {
        dawdle();
        try {
            fibonacci(5);
        } catch (Error full) {
            return;
        }
        retryUntilHelperFails();
    }

    static void retryUnderFirstCall(boolean isFirst) throws InterruptedException {
        dawdle();
        if (!isFirst) retryUnderFirstCall(false);
        try {
            retryUnderFirstCall(false);
        } catch (Error full) {
            visits++;
        }
    }

    /** Their handlers are far from the newest call. */
    static final class Prober {
        static void guard() {
            try {
                retry("", 0);
            } catch (Throwable any) {
                visits++;
            }
        }

        static void probe() throws InterruptedException {
            try {
                retry("", 0);
            } catch (StackOverflowError full) {
                visits++;
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Object[] node = {};
        List<Object> list = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            node = new Object[] {node, node};
            list = new ArrayList<>(List.of(list, list));
        }
        switch (args[0]) {
            case "fibonacci" -> visits = fibonacci(85);
            case "visit" -> visit(node);
            case "hashCode" -> visits = list.hashCode();
            case "permute" -> permute(new java.util.Random(3).ints(24, 0, 1000).toArray(), 1, 0);
            case "afterWrite" -> afterWrite(80);
            case "fresh" -> fresh(80);
            case "typed" -> typed(80);
            case "retry" -> retry("123", 0);
            case "retryForLong" -> retryForLong(0);
            case "retryUntilOverflow" -> retryUntilOverflow();
            case "retryUntilHelperFails" -> retryUntilHelperFails();
            case "retryUnderFirstCall" -> retryUnderFirstCall(true);
            case "guard" -> Prober.guard();
            case "probe" -> Prober.probe();
            default -> mark(80, new int[1]);
        }
    }
}
