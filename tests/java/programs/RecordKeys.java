// ends: no
// Each argument names a loop that goes on while records compare and hash as this JVM has just done.
import java.util.Objects;

public class RecordKeys {
    record All(boolean flag, byte tiny, char letter, short small, int number, long wide, float ratio, double share, Object any) {}

    record Pair(Object first, Object second) {}

    record Nothing() {}

    /** It is equal to anything, but only so often. */
    static final class Tiring {
        long uses;

        @Override
        public boolean equals(Object other) {
            return ++uses != 1L << 50;
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }

    static All all(int number, double share, Object any) {
        return new All(true, (byte) -3, 'é', (short) -300, number, -1L << 40, Float.NaN, share, any);
    }

    static long digest(Object[] values) {
        long hash = 0;
        for (Object one : values) {
            hash = hash * 1_000_003 + Objects.hashCode(one);
            for (Object other : values) hash = hash * 3 + (Objects.equals(one, other) ? 1 : 0);
        }
        return hash;
    }

    static void agrees() {
        Object[] values = {
            all(1, 0.0, "a"), all(1, 0.0, "a"), all(2, 0.0, "a"), all(1, -0.0, "a"), all(1, Double.NaN, null),
            all(1, Double.NaN, null), new Pair(new Nothing(), 1), new Pair(new Nothing(), 1), new Nothing(), "a", null,
        };
        for (long expected = digest(values); digest(values) == expected; ) Thread.onSpinWait();
    }

    static void tires() {
        for (Pair one = new Pair(1, new Tiring()), other = new Pair(1, 2); one.equals(other); ) Thread.onSpinWait();
    }

    public static void main(String[] args) {
        if (args[0].equals("agrees")) agrees();
        else tires();
    }
}
