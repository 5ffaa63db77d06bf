package hangproof.junit;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.extension.InvocationInterceptor.Invocation;

/**
 * Marks the threads that run one call of a test's code. The agent finds it among a thread's inheritable values, and
 * knows this class and its instance fields by name: see agent/src/junit.rs.
 */
final class Watch {
    private static final AtomicLong COUNT = new AtomicLong();

    private static final ThreadLocal<Watch> CURRENT = new InheritableThreadLocal<Watch>() {
        @Override
        protected Watch childValue(Watch parent) {
            // A thread of the test's own, such as a pool's, may outlive it and serve others.
            return parent != null && isStartingTimeoutThread() ? parent : null;
        }
    };

    /** Lets the agent tell this call from the next on the same thread. */
    private final long number = COUNT.incrementAndGet();

    /** The first error that the agent threw. Only the agent writes it. */
    private volatile Throwable hang;

    private Watch() {}

    /** Ends as the invocation does, unless the agent threw it out of a loop. Catching that does not save a test. */
    static <T> T over(Invocation<T> invocation) throws Throwable {
        Watch watch = new Watch();
        // A worker of a parallel run may take up another test while this one waits.
        Watch outer = CURRENT.get();
        CURRENT.set(watch);
        T result;
        try {
            result = invocation.proceed();
        } catch (Throwable thrown) {
            watch.failIfHung(thrown);
            throw thrown;
        } finally {
            CURRENT.set(outer);
        }
        watch.failIfHung(null);
        return result;
    }

    private void failIfHung(Throwable thrown) {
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

    private static boolean isStartingTimeoutThread() {
        return Arrays.stream(new Throwable().getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(Assertions.class.getName())
                        && frame.getMethodName().equals("assertTimeoutPreemptively"));
    }
}
