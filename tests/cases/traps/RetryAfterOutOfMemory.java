// verdict: infinite
// loop: RetryAfterOutOfMemory.spin
// ends: no
// The counter climbs to its last value, whose allocation fails every time it is retried. The loop is not finite.
public class RetryAfterOutOfMemory {
    static final long STEPS = 400_000_000L;
    static volatile long[] sink;

    static void spin() {
        for (long step = 0; step < STEPS; ) {
            try {
                sink = step == STEPS - 1 ? new long[Integer.MAX_VALUE] : null;
                step++;
            } catch (OutOfMemoryError retried) {
                sink = null;
            }
        }
    }

    public static void main(String[] args) {
        spin();
    }
}
