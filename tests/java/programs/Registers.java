// verdict: infinite
// ends: no
// Each thread loops only while its locals hold exactly the expected values, so a value that is misread shows as an exit.
public class Registers {
    /** The fields are final, since compiled code could keep an old value of a plain one. They are no constants. */
    static final class Expected {
        final int whole;
        final long wide;
        final float single;
        final double twice;
        final Object object = new Object();
        final Object nothing = null;
        int turns;

        Expected() {
            whole = -123_456_789;
            wide = 0x8123_4567_89ab_cdefL;
            single = -1.5e-7f;
            twice = 2.718281828e200;
        }

        long wideOut() {
            return wide;
        }

        double twiceOut() {
            return twice;
        }

        synchronized int wholeOut() {
            turns++;
            return (int) wideOut() == 0 ? 0 : whole;
        }
    }

    /** The values change places in every iteration, so the compiler must keep them at hand. */
    static void locals(Expected e, int whole, long wide, float single, double twice, Object object, Object nothing) {
        long constant = 1L << 40;
        double fraction = 0.1;
        for (boolean flipped = false; ; flipped = !flipped) {
            boolean hasNumbers = flipped
                    ? whole == ~e.whole && wide == ~e.wide && single == -e.single && twice == -e.twice
                    : whole == e.whole && wide == e.wide && single == e.single && twice == e.twice;
            Object first = flipped ? nothing : object;
            Object second = flipped ? object : nothing;
            if (!hasNumbers || first != e.object || second != e.nothing || constant != 1L << 40 || fraction != 0.1) return;
            Object swapped = object;
            object = nothing;
            nothing = swapped;
            whole = ~whole;
            wide = ~wide;
            single = -single;
            twice = -twice;
        }
    }

    /** With the callees kept out of line, compiled code stops only when one returns. */
    static void results(Expected e, long wide, double twice, int whole) {
        while (wide + e.wideOut() == 2 * e.wide && twice - e.twiceOut() == 0) {
            synchronized (e) {
                if (whole != e.wholeOut()) return;
            }
        }
    }

    static void start(String name, java.util.function.Consumer<Expected> loop) {
        new Thread(() -> loop.accept(new Expected()), name).start();
    }

    public static void main(String[] args) {
        start("locals", e -> locals(e, e.whole, e.wide, e.single, e.twice, e.object, null));
        start("results", e -> results(e, e.wide, e.twice, e.whole));
        System.out.println("ready");
    }
}
