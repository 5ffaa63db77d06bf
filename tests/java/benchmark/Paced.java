// verdict: finite
// ends: late
// A long loop, and a thread that prints the milliseconds and the loop's progress every few milliseconds.
public class Paced {
    static volatile long progress;

    static long digest(long count) {
        long hash = 0;
        for (long i = 0; i < count; i++) {
            hash = hash * 31 + i;
            if ((i & 0xffff) == 0) progress = i;
        }
        return hash;
    }

    public static void main(String[] args) throws InterruptedException {
        new Thread(() -> System.out.println(digest(1L << 60)), "digest").start();
        StringBuilder lines = new StringBuilder();
        long start = System.nanoTime();
        for (long millis = 0; millis < 4_000; millis = (System.nanoTime() - start) / 1_000_000) {
            lines.append(millis).append(' ').append(progress).append('\n');
            Thread.sleep(5);
        }
        System.out.print(lines);
        System.exit(0);
    }
}
