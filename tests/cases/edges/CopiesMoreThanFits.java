// verdict: finite|unknown
// loop: CopiesMoreThanFits.spin
// ends: late
// flags: -Xmx32m
// Now and then it clones an array that does not fit twice, and counts the failures towards the exit.

public class CopiesMoreThanFits {
    static long hash;
    static Object kept;

    static boolean copy(int[] table) {
        try {
            kept = table.clone();
            return true;
        } catch (Throwable any) {
            return false;
        }
    }

    static void spin(int[] table) {
        for (long failures = 0, n = 0; failures < 3; n++) {
            hash = hash * 31 + n * hash;
            if ((int) n == 0 && !copy(table)) failures++;
        }
    }

    public static void main(String[] args) {
        spin(new int[5_000_000]);
    }
}
