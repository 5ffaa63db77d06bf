package hangproof.junit;

import java.util.concurrent.atomic.AtomicBoolean;

/** Whether the JVM has the agent. It is public only for the jar hangproof-test. */
public final class Agent {
    private static final boolean IS_LOADED = tryGreeting();
    private static final AtomicBoolean HAS_WARNED = new AtomicBoolean();

    private static volatile boolean isPromised;

    private Agent() {}

    /** Whether the JVM was started with it. */
    public static boolean isLoaded() {
        return IS_LOADED;
    }

    /** Says that it will be loaded once a test has run for long enough. */
    public static void promise() {
        isPromised = true;
    }

    static boolean isPromised() {
        return isPromised;
    }

    /** Takes a promise back. Only the first line is printed. */
    public static void warnOfAbsence(String line) {
        isPromised = false;
        if (!HAS_WARNED.getAndSet(true)) {
            System.err.println(line);
        }
    }

    private static boolean tryGreeting() {
        try {
            greet();
            return true;
        } catch (UnsatisfiedLinkError noAgent) {
            return false;
        }
    }

    /** Tells the agent to look for a {@link Watch} on the threads that it checks. */
    private static native void greet();
}
