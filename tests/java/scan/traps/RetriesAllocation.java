// loop: RetriesAllocation.spin
// ends: no
// Each lap fails to allocate, and the handler tries again.
public class RetriesAllocation {
    static long[] kept;

    static void spin() {
        for (int done = 0; done < 3; ) {
            try {
                kept = new long[Integer.MAX_VALUE];
                done++;
            } catch (OutOfMemoryError full) {
                kept = null;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        spin();
    }
}
