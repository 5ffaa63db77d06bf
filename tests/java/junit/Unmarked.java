// ends: yes
// jars: junit-platform-console-standalone-1.13.4.jar hangproof-junit.jar hangproof-test.jar
import hangproof.junit.Hangproof;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Tests for the jar hangproof-test. Runs the nested classes that its arguments name, and prints how each test ended. */
public class Unmarked {
    public static void main(String[] names) {
        TestExecutionListener printer = new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                result.getThrowable().ifPresent(failure -> System.out.println(describe(test, failure)));
                if (test.isTest() && result.getThrowable().isEmpty()) {
                    System.out.println(test.getDisplayName() + ": passed");
                }
            }
        };
        // A plan for each class, as Surefire has with several forks.
        for (String name : names) {
            var selector = DiscoverySelectors.selectClass("Unmarked$" + name);
            LauncherFactory.create().execute(LauncherDiscoveryRequestBuilder.request().selectors(selector).build(), printer);
        }
    }

    /** With the verdict, and the newest of this program's methods in the stack trace. */
    static String describe(TestIdentifier test, Throwable failure) {
        String verdict = String.valueOf(failure.getMessage()).replaceFirst("(?s)\\s*hangproof: (\\S+).*", "$1");
        String place = Stream.of(failure.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("Unmarked"))
                .map(StackTraceElement::getMethodName)
                .findFirst()
                .orElse("nothing");
        return test.getDisplayName() + ": " + failure.getClass().getSimpleName() + " " + verdict + " in " + place;
    }

    static void spin() {
        for (int odd = 1; odd != 0; odd = (odd + 2) % 64) {
            Thread.onSpinWait();
        }
    }

    static void upgrade() {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        lock.readLock().lock();
        lock.writeLock().lock();
    }

    static class Spinning {
        @Test
        void spins() {
            spin();
        }
    }

    /** Its proof needs a walk of the heap, which a native library of the application's would rule out. */
    static class Latch {
        @Test
        void awaits() throws InterruptedException {
            new CountDownLatch(1).await();
        }
    }

    static class Around {
        @Test
        void beforeTearDown() {}

        @AfterAll
        static void tearDown() {
            spin();
        }
    }

    static class Timeouts {
        @Test
        @Timeout(value = 3600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
        void separateThread() {
            spin();
        }

        @Test
        void preemptively() {
            Assertions.assertTimeoutPreemptively(Duration.ofHours(1), Unmarked::spin);
        }
    }

    public static class Vintage {
        @org.junit.Test
        public void oldSpins() {
            spin();
        }

        @org.junit.Test(timeout = 3_600_000)
        public void oldTimeout() {
            spin();
        }

        @org.junit.Test
        public void oldPasses() {}
    }

    @Hangproof
    static class Annotated {
        @Test
        void swallows() {
            Assertions.assertThrows(Error.class, Unmarked::spin);
        }
    }

    /** The threads of the engine and of the class wait for these, and are not to be thrown out in their place. */
    @Execution(ExecutionMode.CONCURRENT)
    static class Parallel {
        static final CyclicBarrier ALL_STARTED = new CyclicBarrier(3);

        @Test
        void first() throws Exception {
            ALL_STARTED.await();
            upgrade();
        }

        @Test
        void second() throws Exception {
            ALL_STARTED.await();
            spin();
        }

        @Test
        void third() throws Exception {
            ALL_STARTED.await();
        }
    }

    static class Quick {
        @Test
        void quick() throws IOException {
            Assertions.assertFalse(Files.readString(Path.of("/proc/self/maps")).contains("libhangproof"));
        }
    }

    /** Lasts until the jar has loaded the agent, or has given up. */
    static class Lasting {
        @Test
        void lasts() throws InterruptedException {
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (thread.getName().equals("hangproof-test")) {
                    thread.join();
                }
            }
        }
    }
}
