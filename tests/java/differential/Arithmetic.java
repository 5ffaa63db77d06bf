/** Every operator, comparison and conversion, on edge values. */
final class Arithmetic {
    static final int[] INTS = {0, 1, -1, 7, -7, 31, 32, 0x80, 0x8000, 16_777_217, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {
        0, 1, -1, -7, 63, 64, 1L << 31, -1L << 32, (1L << 53) + 1, (1L << 60) + (1L << 36) + 1, Long.MAX_VALUE,
        Long.MIN_VALUE,
    };
    static final float[] FLOATS = {
        0f, -0f, 1f, -2.5f, 0.1f, 0x1p31f, -0x1p63f, Float.MIN_VALUE, Float.MAX_VALUE, 1 / 0f, -1 / 0f, Float.NaN,
    };
    static final double[] DOUBLES = {
        0d, -0d, 1d, -2.5, 0.1, 0x1p31 - 0.5, 0x1p63, 0x1p-150, Double.MIN_VALUE, Double.MAX_VALUE, -1 / 0d, Double.NaN,
    };

    private Arithmetic() {}

    public static void main(String[] args) throws ReflectiveOperationException {
        Trials.same("int operators", Arithmetic::ints);
        Trials.same("long operators", Arithmetic::longs);
        Trials.same("float operators", Arithmetic::floats);
        Trials.same("double operators", Arithmetic::doubles);
        Trials.same("conversions", Arithmetic::conversions);
        Trials.same("generated expressions",
                (Trials.Computation) Class.forName("Expressions").getConstructor().newInstance());
        Trials.differentLater("control", Arithmetic::conversions);
    }

    static void ints(Digest digest) {
        for (int a : INTS) {
            digest.add(-a).add(a < 0).add(a <= 0).add(a == 0).add(a != 0).add(a >= 0).add(a > 0);
            for (int b : INTS) {
                digest.add(a + b).add(a - b).add(a * b).add(b == 0 ? 0 : a / b).add(b == 0 ? 0 : a % b);
                digest.add(a & b).add(a | b).add(a ^ b).add(a << b).add(a >> b).add(a >>> b);
                digest.add((a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0)
                        | (a >= b ? 16 : 0) | (a > b ? 32 : 0));
            }
        }
    }

    static void longs(Digest digest) {
        for (long a : LONGS) {
            digest.add(-a);
            for (long b : LONGS) {
                digest.add(a + b).add(a - b).add(a * b).add(b == 0 ? 0 : a / b).add(b == 0 ? 0 : a % b);
                digest.add(a & b).add(a | b).add(a ^ b).add(a << b).add(a >> b).add(a >>> b);
                digest.add(a < b ? -1 : a == b ? 0 : 1);
            }
        }
    }

    static void floats(Digest digest) {
        for (float a : FLOATS) {
            digest.add(-a);
            for (float b : FLOATS) {
                digest.add(a + b).add(a - b).add(a * b).add(a / b).add(a % b);
                digest.add((a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0));
            }
        }
    }

    static void doubles(Digest digest) {
        for (double a : DOUBLES) {
            digest.add(-a);
            for (double b : DOUBLES) {
                digest.add(a + b).add(a - b).add(a * b).add(a / b).add(a % b);
                digest.add((a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a >= b ? 8 : 0) | (a > b ? 16 : 0));
            }
        }
    }

    static void conversions(Digest digest) {
        for (int value : INTS) {
            digest.add((byte) value).add((char) value).add((short) value).add((float) value).add((double) value);
            value += 127;
            value -= 32_768;
            digest.add(value);
        }
        for (long value : LONGS) {
            digest.add((int) value).add((float) value).add((double) value);
        }
        for (float value : FLOATS) {
            digest.add((int) value).add((long) value).add(value);
        }
        for (double value : DOUBLES) {
            digest.add((int) value).add((long) value).add((float) value);
        }
    }
}
