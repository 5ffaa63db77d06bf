// verdict: finite|unknown
// loop: CountsFailedAllocations.spin
// ends: late
// flags: -Xmx32m
// Now and then it asks for far too much. The handler names no error, and counts the failures towards the exit.

public class CountsFailedAllocations {
    static long hash;
    static Object kept;

    static boolean reserve() {
        try {
            kept = new int[100_000_000];
            return true;
        } catch (Throwable any) {
            return false;
        }
    }

    static void spin() {
        for (long failures = 0, n = 0; failures < 3; n++) {
            hash = hash * 31 + n * hash;
            if ((int) n == 0 && !reserve()) failures++;
        }
    }

    public static void main(String[] args) {
        spin();
    }
}
