import java.io.Serializable;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import other.Stranger;

/** The instructions that do not compute: memory, control, exceptions and calls. */
final class Instructions {
    private static long total;

    private boolean z;
    private byte b;
    private char c;
    private short s;
    private int i;
    private long j;
    private float f;
    private double d;

    interface Greeter {
        default int greet() {
            return secret();
        }

        private int secret() {
            return 1;
        }

        static int plain() {
            return 2;
        }
    }

    interface Louder extends Greeter {
        @Override
        default int greet() {
            return 10 + Greeter.super.greet();
        }
    }

    static class Base implements Greeter {
        int shadowed = 3;

        private int own() {
            return 4;
        }

        int inherited() {
            return own();
        }
    }

    static class Middle extends Base implements Louder {
        int shadowed = 5;

        int own() {
            return 6;
        }
    }

    static class Leaf extends Middle {
        @Override
        int inherited() {
            return 100 * super.inherited() + super.greet();
        }
    }

    /** Its method does not override the one of the other package. */
    static class Namesake extends Stranger {
        int hidden() {
            return 7;
        }
    }

    /** Its method does, through the wider one in between. */
    static class Overrider extends Stranger.Opened {
        @Override
        public int hidden() {
            return 8;
        }
    }

    record Point(int x, double y, String name) {}

    public static void main(String[] args) throws ReflectiveOperationException {
        Trials.same("fields and arrays", Instructions::memory);
        Trials.same("type tests", Instructions::typeTests);
        Trials.same("switches", Instructions::switches);
        Trials.same("implicit exceptions", Instructions::implicitExceptions);
        Trials.same("handlers and monitors", Instructions::handlers);
        Trials.same("dispatch", Instructions::dispatch);
        Trials.same("lambdas", Instructions::lambdas);
        Trials.same("concatenation", Instructions::concatenation);
        Trials.same("records", Instructions::records);
        LongSupplier assembled = (LongSupplier) Class.forName("Assembled").getConstructor().newInstance();
        Trials.same("assembled", digest -> digest.add(assembled.getAsLong()));
    }

    static void memory(Digest digest) {
        Instructions o = new Instructions();
        boolean[] z = new boolean[2];
        byte[] b = {-128};
        char[] c = {0xffff};
        short[] s = {0x7fff};
        int[] i = {-1};
        long[] j = {Long.MAX_VALUE};
        float[] f = {2f};
        double[] d = {0.1};
        digest.add(z[1] ^= true).add(--b[0]).add(c[0]++).add(++s[0]).add(i[0]++).add(j[0]++).add(f[0] /= 3).add(d[0]--);
        digest.add(z[0]).add(z[1]).add(b[0]).add(c[0]).add(s[0]).add(i[0]).add(j[0]).add(f[0]).add(d[0]);
        digest.add(o.z ^= true).add(o.b += 200).add(--o.c).add(o.s -= 40_000).add(o.i++).add(o.j--).add(o.f++);
        digest.add(o.d--);
        digest.add(o.z).add(o.b).add(o.c).add(o.s).add(o.i).add(o.j).add(o.f).add(o.d).add(total = j[0]).add(total++);
        int[][][] cube = new int[2][3][];
        long[][] empty = new long[0][5];
        cube[1][2] = i;
        digest.add(cube[0] == cube[1]).add(cube[0][2] != null).add(cube[1][2]).add(cube[1].length);
        digest.add(cube[0].getClass());
        digest.add(empty.length).add((new double[2][2])[1][1]).add((new String[3])[2] == null);
    }

    static void typeTests(Digest digest) {
        Object[] objects = {
            null, "", new Base(), new Leaf(), new int[0], new int[0][], new Leaf[0], new Louder[0][],
        };
        for (Object o : objects) {
            digest.add(o instanceof Base).add(o instanceof Louder).add(o instanceof Cloneable);
            digest.add(o instanceof Serializable);
            digest.add(o instanceof Object[]).add(o instanceof int[]).add(o instanceof long[]);
            digest.add(o instanceof Greeter[]);
            digest.add(o instanceof Object[][]).add(o instanceof Cloneable[]).add(o instanceof Greeter[][]);
            digest.add(o != digest);
        }
    }

    static void switches(Digest digest) {
        for (int key : Arithmetic.INTS) {
            digest.add(switch (key) { case -1 -> 1; case 0 -> 2; case 1 -> 3; case 3 -> 4; default -> 5; });
            digest.add(switch (key) {
                case Integer.MIN_VALUE -> 1;
                case -7 -> 2;
                case Integer.MAX_VALUE -> 3;
                default -> 4;
            });
            digest.add(switch (key) {
                case 0x7ffffffd -> 1;
                case 0x7ffffffe -> 2;
                case 0x7fffffff -> 3;
                default -> 4;
            });
        }
        // The first two have one hash.
        for (String key : new String[] {"Aa", "BB", "C"}) {
            digest.add(switch (key) { case "Aa" -> 1; case "BB" -> 2; default -> 3; });
        }
        for (TimeUnit key : TimeUnit.values()) {
            digest.add(switch (key) { case DAYS -> 1; case SECONDS -> 2; default -> 3; });
        }
    }

    static void implicitExceptions(Digest digest) throws Throwable {
        int zero = Arithmetic.INTS[0];
        int[] absent = null;
        Instructions nobody = null;
        Object[] strings = new String[1];
        digest.attempt(it -> it.add(1 / zero)).attempt(it -> it.add(1 % zero));
        digest.attempt(it -> it.add(1L / zero)).attempt(it -> it.add(1L % zero));
        digest.attempt(it -> it.add(absent.length)).attempt(it -> it.add(absent[-1]));
        digest.attempt(it -> absent[0] = 1 / zero);
        digest.attempt(it -> it.add(nobody.i)).attempt(it -> nobody.j = 1).attempt(it -> nobody.locked(0));
        digest.attempt(it -> ((Greeter) strings[0]).greet()).attempt(it -> it.add(Arithmetic.LONGS[12]));
        digest.attempt(it -> strings[-1] = it).attempt(it -> strings[1] = null).attempt(it -> strings[0] = it);
        digest.attempt(it -> it.add(((Integer[]) strings).length)).attempt(it -> it.add(new byte[zero - 1].length));
        digest.attempt(it -> it.add(new String[zero - 1].length)).attempt(it -> it.add(new int[zero][zero - 1].length));
        digest.attempt(it -> {
            throw (RuntimeException) strings[0];
        });
        digest.attempt(it -> {
            synchronized (nobody) {
                it.add(1);
            }
        });
    }

    private synchronized float locked(int divisor) {
        synchronized (this) {
            return 12 / divisor;
        }
    }

    static void handlers(Digest digest) {
        for (int divisor = 0; divisor < 3; divisor++) {
            try {
                try {
                    digest.add(new Instructions().locked(divisor));
                    if (divisor == 1) {
                        throw new NumberFormatException("one");
                    }
                } catch (IllegalStateException | ArithmeticException exception) {
                    throw new UnsupportedOperationException("wrapped", exception);
                } finally {
                    digest.add(divisor);
                }
            } catch (IllegalArgumentException exception) {
                digest.add(exception.getMessage());
            } catch (RuntimeException exception) {
                digest.add(exception.getCause().getClass());
            }
        }
    }

    static void dispatch(Digest digest) {
        for (Base base : new Base[] {new Base(), new Middle(), new Leaf()}) {
            digest.add(base.greet()).add(((Greeter) base).greet()).add(base.own()).add(base.inherited());
            digest.add(base.shadowed);
        }
        digest.add(Greeter.plain()).add(new Leaf().shadowed).add(new Leaf().own());
        digest.add(new Namesake().reveal()).add(new Namesake().hidden()).add(new Overrider().reveal());
    }

    static void lambdas(Digest digest) {
        long captured = Arithmetic.LONGS[8];
        IntBinaryOperator capturing = (left, right) -> (int) (captured >> left) - right;
        IntFunction<int[]> constructor = int[]::new;
        Function<Base, Integer> unbound = Base::inherited;
        LongSupplier bound = new Middle()::greet;
        digest.add(capturing.applyAsInt(30, 2)).add(constructor.apply(2)).add(unbound.apply(new Leaf()));
        digest.add(bound.getAsLong());
    }

    static void concatenation(Digest digest) {
        for (int index = 9; index < 12; index++) {
            char letter = (char) (index << 5);
            digest.add("<" + Arithmetic.INTS[index] + letter + Arithmetic.LONGS[index] + (index > 9) + null);
        }
    }

    static void records(Digest digest) {
        Point point = new Point(1, Double.NaN, "p");
        digest.add(point.hashCode()).add(point.equals(new Point(1, Double.NaN, "p")));
        digest.add(point.equals(new Point(1, 0, "p")));
    }
}
