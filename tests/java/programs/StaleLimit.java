// ends: late
// Another thread changes the limit from the first argument to the second, and compiled code goes on with the first.
// The loop can reach only an even limit.
public class StaleLimit {
    static long limit = 1000;

    static long count() {
        long hash = 1;
        for (long i = 0; i != limit; i += 2) hash = hash * 31 + (hash >>> 7);
        return hash;
    }

    public static void main(String[] args) {
        for (int call = 0; call < 30_000; call++) count();
        limit = Long.parseLong(args[0]);
        new Thread(() -> {
            try {
                Thread.sleep(300);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            limit = Long.parseLong(args[1]);
            System.out.println("ready");
        }).start();
        System.out.println(count());
    }
}
