// ends: no

/** Goes round a ring of numbers that takes an analyzer much memory to follow. */
public class LargeRing {
    public static void main(String[] arguments) {
        int[] next = new int[4_000_000];
        for (int index = 0; index < next.length; index++) {
            next[index] = (index + 7_919) % next.length;
        }
        walk(next);
    }

    static void walk(int[] next) {
        int index = 0;
        while (index >= 0) {
            index = next[index];
        }
    }
}
