// ends: no

/**
 * Hangs only because of the exact values in its frame, which are of each kind that has registers of its own. A reader of
 * frames that gets one wrong finds an exit, and proves nothing.
 */
public class KnownValues {
    /** The compiler cannot take these for constants. */
    static volatile int seed = 7;

    public static void main(String[] arguments) {
        int base = seed;
        spin(base * 1_001, base * 1_000_000_000_003L, base * 0.5f, base * 0.25, new int[] {base});
    }

    static void spin(int whole, long wide, float narrow, double precise, int[] cell) {
        while (whole * whole == 7_007 * 7_007
                && Math.abs(wide) == 7_000_000_000_021L
                && Math.abs(narrow) == 3.5f
                && Math.abs(precise) == 1.75
                && cell[0] == 7) {
            whole = -whole;
            wide = negate(wide);
            narrow = -narrow;
            precise = -precise;
        }
    }

    static long negate(long number) {
        return -number;
    }
}
