// ends: late
// java: 8
// Loops that end some day, on values that JDK 8 does not show: an operand, and a local that has no name.
public class UnseenValues {
    static volatile long sink;

    /** The loop's place in the array is a local without a name. */
    static void nameless(long[] limits) {
        for (long limit : limits) {
            for (long count = 0; count < limit; count++) {
                sink = count;
            }
        }
    }

    /** The clock's value is only ever an operand, so the check has to ask the clock itself. */
    static void operand(long deadline) {
        while (System.nanoTime() - deadline < 0) {
            sink = 0;
        }
    }

    public static void main(String[] args) {
        new Thread(() -> nameless(new long[] {Long.MAX_VALUE, 1}), "nameless").start();
        new Thread(() -> operand(System.nanoTime() + 3_600_000_000_000L), "operand").start();
    }
}
