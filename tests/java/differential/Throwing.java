import java.util.concurrent.TimeoutException;

/** Loops that count towards an exception whose class is not linked yet, and whose reason is not even loaded. */
final class Throwing {
    /** `finite` would be false. */
    private static final String UNBOUNDED = "unknown";
    private static final long LIMIT = 1L << 50;

    enum Reason {
        TOO_MANY
    }

    enum SlowReason {
        TOO_MANY;

        static {
            Throwing.hang();
        }
    }

    interface SlowConstants {
        Object REASON = Throwing.hang();
    }

    static class Inheriting implements SlowConstants {}

    static final class Heir extends Inheriting {}

    static class GivingUp extends IllegalStateException {
        private static final long serialVersionUID = 1;

        private final transient Object[] parts;

        GivingUp(String message, Object... parts) {
            super(message);
            this.parts = parts == null ? new Object[0] : parts.clone();
        }
    }

    static final class SlowTrace extends GivingUp {
        private static final long serialVersionUID = 1;

        SlowTrace() {
            super("slow");
        }

        @Override
        public Throwable fillInStackTrace() {
            return (Throwable) Throwing.hang();
        }
    }

    interface Guard {
        void check(long lap) throws Exception;
    }

    private Throwing() {}

    static Object hang() {
        while (true) {
            Thread.onSpinWait();
        }
    }

    private static void count(String verdicts, String name, Guard guard) {
        Trials.expect(verdicts, name, () -> {
            for (long lap = 0; ; lap++) {
                guard.check(lap);
            }
        });
    }

    private static void giveUp(long lap) {
        if (lap > LIMIT) {
            throw new GivingUp("gave up after " + lap, Reason.TOO_MANY, lap);
        }
    }

    public static void main(String[] args) {
        count("finite", "the application's exception", Throwing::giveUp);
        count("finite", "the JDK's exception", lap -> {
            if (lap > LIMIT) {
                throw new TimeoutException("gave up");
            }
        });
        count(UNBOUNDED, "an exception that is caught", lap -> {
            try {
                giveUp(lap);
            } catch (IllegalStateException ignored) {
                return;
            }
        });
        count(UNBOUNDED, "an initialiser that hangs", lap -> {
            if (lap > LIMIT) {
                throw new GivingUp("gave up", SlowReason.TOO_MANY);
            }
        });
        new Heir();
        count(UNBOUNDED, "an interface's initialiser that hangs", lap -> {
            if (lap > LIMIT) {
                throw new GivingUp("gave up", Heir.REASON);
            }
        });
        count(UNBOUNDED, "a stack trace that hangs", lap -> {
            if (lap > LIMIT) {
                throw new SlowTrace();
            }
        });
        count(UNBOUNDED, "an exception that is only made", lap -> {
            if (lap > LIMIT) {
                new GivingUp("gave up");
            }
        });
    }
}
