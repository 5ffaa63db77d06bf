import java.util.zip.CRC32;

/**
 * Spins in one loop after another, until hangproof throws the thread out. The thread bears the name of each trial, and
 * standard output gets that name with the verdicts that are right. In between it is "main", which the agent ignores,
 * because loading and linking can take as long as a spin.
 */
final class Trials {
    static final String UNPROVED = "unknown|finite";

    private static final byte[] BALLAST = new byte[1 << 24];

    interface Spin {
        void run() throws Exception;
    }

    interface Computation {
        void addTo(Digest digest) throws Throwable;
    }

    private Trials() {}

    /** The loop is infinite only if hangproof's machine computes just what this JVM does. */
    static void same(String name, Computation computation) {
        long expected = Digest.of(computation);
        expect("infinite", name, () -> {
            while (Digest.of(computation) == expected) {
                Thread.onSpinWait();
            }
        });
    }

    /** Like {@link #same}, but what is expected changes in a far iteration. */
    static void differentLater(String name, Computation computation) {
        long expected = Digest.of(computation);
        expect(UNPROVED, name, () -> {
            for (long lap = 0; Digest.of(computation) == expected + (lap >>> 40); lap++) {
                Thread.onSpinWait();
            }
        });
    }

    /** Keeps the thread busy for about a millisecond, in one step. */
    static void dawdle() {
        new CRC32().update(BALLAST, 0, BALLAST.length);
    }

    static void expect(String verdicts, String name, Spin spin) {
        System.out.println(verdicts + " " + name);
        Thread.currentThread().setName(name);
        try {
            spin.run();
        } catch (Exception exception) {
            throw new IllegalStateException(name, exception);
        } catch (Error thrownOut) {
            return;
        } finally {
            Thread.currentThread().setName("main");
        }
        throw new IllegalStateException(name + " ended");
    }
}
