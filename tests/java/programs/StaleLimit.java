// ends: late
// The limit is now odd, so the heap shows an endless loop. Compiled code has kept the even one, and will get there.
public class StaleLimit {
    static long limit = 1000;

    static long count() {
        long hash = 1;
        for (long i = 0; i != limit; i += 2) hash = hash * 31 + (hash >>> 7);
        return hash;
    }

    public static void main(String[] args) {
        for (int call = 0; call < 30_000; call++) count();
        limit = 1L << 42;
        new Thread(() -> {
            try {
                Thread.sleep(300);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            limit = -1;
            System.out.println("ready");
        }).start();
        System.out.println(count());
    }
}
