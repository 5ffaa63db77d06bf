package hangproof.junit;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Marks the threads that run one call of a test's code. It is public only for the jar hangproof-test.
 *
 * <p>The agent finds it among a thread's inheritable values, and knows this class and its instance fields by name: see
 * agent/src/hold/junit.rs.
 */
public final class Watch {
    private static final AtomicLong COUNT = new AtomicLong();

    private static final ThreadLocal<Watch> CURRENT = new InheritableThreadLocal<Watch>() {
        @Override
        protected Watch childValue(Watch parent) {
            // A thread of the test's own, such as a pool's, may outlive it and serve others.
            return parent != null && isStartingTimeoutThread() ? parent : null;
        }
    };

    /** A worker of a parallel run may take up another test while one waits. */
    private final Watch outer = CURRENT.get();

    /** Lets the agent tell this call from the next on the same thread. With 0, the thread counts as unmarked. */
    private volatile long number = COUNT.incrementAndGet();

    /** The first error that the agent threw. Only the agent writes it. */
    private volatile Throwable hang;

    private Watch() {}

    /** Marks the current thread. */
    public static Watch begin() {
        Watch watch = new Watch();
        CURRENT.set(watch);
        return watch;
    }

    /** For as long as the thread only runs other tests, or waits for them. */
    public void pause() {
        number = 0;
    }

    public void resume() {
        number = COUNT.incrementAndGet();
    }

    /** A thread that a timeout has abandoned stays marked, so that the agent can still end it. */
    public void end() {
        if (CURRENT.get() == this) {
            CURRENT.set(outer);
        } else {
            // Some engines finish a test on another thread, and the first one's value is out of reach from there.
            pause();
        }
    }

    /** Takes what the test threw, or null. */
    void failIfHung(Throwable thrown) {
        if (hang == null) {
            return;
        }
        HangError failure = new HangError(hang);
        if (thrown == hang) {
            // What failed to close on the way out.
            Arrays.stream(thrown.getSuppressed()).forEach(failure::addSuppressed);
        } else if (thrown != null) {
            failure.addSuppressed(thrown);
        }
        throw failure;
    }

    /** The classes go by name, since a build has JUnit 4, or 5, or both. */
    private static boolean isStartingTimeoutThread() {
        return Arrays.stream(new Throwable().getStackTrace()).anyMatch(frame -> {
            switch (frame.getClassName()) {
                case "org.junit.jupiter.api.Assertions":
                    return frame.getMethodName().equals("assertTimeoutPreemptively");
                case "org.junit.jupiter.engine.extension.SeparateThreadTimeoutInvocation":
                    return true;
                case "org.junit.internal.runners.statements.FailOnTimeout":
                    return frame.getMethodName().equals("evaluate");
                default:
                    return false;
            }
        });
    }
}
