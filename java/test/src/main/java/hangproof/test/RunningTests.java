package hangproof.test;

import hangproof.junit.Watch;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The tests and containers that have started and not finished, each with a mark on its thread.
 *
 * <p>A container counts only while none of its children runs, which is when it sets up or tears down. In a parallel
 * run its thread waits for them, and must not be thrown out in their place.
 */
final class RunningTests {
    private final Map<String, Run> byId = new HashMap<>();
    private boolean isClosed;

    private static final class Run {
        final Watch watch = Watch.begin();
        Run parent;
        int runningChildren;
        long sinceNanos = System.nanoTime();
    }

    /** Marks the current thread. */
    synchronized void begin(String id, String parentId) {
        Run run = new Run();
        run.parent = byId.get(parentId);
        if (run.parent != null && run.parent.runningChildren++ == 0) {
            run.parent.watch.pause();
        }
        byId.put(id, run);
    }

    synchronized void end(String id) {
        Run run = byId.remove(id);
        if (run == null) {
            return;
        }
        run.watch.end();
        if (run.parent != null && --run.parent.runningChildren == 0) {
            run.parent.watch.resume();
            run.parent.sinceNanos = System.nanoTime();
        }
    }

    synchronized void close() {
        isClosed = true;
        notifyAll();
    }

    /** Returns true once one has run for that long, or false if the tests are over first. */
    synchronized boolean awaitSlowTest(Duration after) {
        while (!isClosed) {
            // One that begins meanwhile is due later than this, so nobody needs to wake the thread.
            long left = after.toNanos() - longestNanos();
            if (left <= 0) {
                return true;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException ignored) {
                // A test that interrupts every thread must not leave the others unwatched.
            }
        }
        return false;
    }

    private long longestNanos() {
        long now = System.nanoTime();
        return byId.values().stream()
                .filter(run -> run.runningChildren == 0)
                .mapToLong(run -> now - run.sinceNanos)
                .max()
                .orElse(0);
    }
}
