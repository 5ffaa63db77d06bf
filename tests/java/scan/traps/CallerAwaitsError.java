// loop: CallerAwaitsError.spin
// ends: yes
// An allocation fails, and the loop's caller expects that.
public class CallerAwaitsError {
    static long[] kept;

    static void spin() { while (true) kept = new long[Integer.MAX_VALUE]; }

    static void fill() { spin(); }

    public static void main(String[] args) {
        try { fill(); } catch (OutOfMemoryError full) { }
    }
}
