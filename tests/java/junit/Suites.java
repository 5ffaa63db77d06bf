// ends: yes
// jars: junit-platform-console-standalone-1.13.4.jar hangproof-junit.jar
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import hangproof.junit.Hangproof;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the nested test classes that its arguments name, and prints a line for each test and each failed container. */
public class Suites {
    public static void main(String[] names) {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        Stream.of(names).forEach(name -> request.selectors(DiscoverySelectors.selectClass("Suites$" + name)));
        LauncherFactory.create().execute(request.build(), new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                if (test.isTest() || result.getThrowable().isPresent()) {
                    String outcome = result.getThrowable().map(Suites::describe).orElse("passed");
                    System.out.println(test.getDisplayName() + ": " + outcome);
                }
            }
        });
    }

    static String describe(Throwable failure) {
        String text = failure.getClass().getSimpleName();
        if (failure instanceof hangproof.junit.HangError) {
            text += " " + failure.getMessage().split("\\s+")[1] + " in " + failure.getStackTrace()[0].getMethodName();
        } else {
            text += " " + failure.getMessage();
        }
        for (Throwable suppressed : failure.getSuppressed()) {
            text += ", then " + describe(suppressed);
        }
        return text;
    }

    static final class Node {
        Node next = this;
    }

    static void spin() {
        walk(new Node());
    }

    static void walk(Node node) {
        while (node != null) {
            node = node.next;
        }
    }

    static boolean isReported(String verdict) {
        try {
            Path report = Path.of("report.jsonl");
            return Files.exists(report) && Files.readString(report).contains("\"verdict\":\"" + verdict + "\"");
        } catch (IOException failure) {
            throw new IllegalStateException(failure);
        }
    }

    /** Runs the action on another thread, once the verdict is reported and the agent has had time to act on it. */
    static void after(String verdict, Runnable action) {
        new Thread(() -> {
            try {
                while (!isReported(verdict)) {
                    Thread.sleep(50);
                }
                Thread.sleep(500);
            } catch (InterruptedException interrupt) {
                throw new IllegalStateException(interrupt);
            }
            action.run();
        }).start();
    }

    @Hangproof
    static class Plain {
        @Test
        void hangs() {
            try {
                spin();
            } finally {
                System.out.println("finally ran");
            }
        }

        @Test
        void passes() {}

        @Test
        void fails() {
            throw new Error("of its own");
        }

        @AfterAll
        static void tearDown() {
            System.out.println("tearDown ran");
        }
    }

    @Hangproof
    static class Catching {
        @Test
        void swallows() {
            assertThrows(Error.class, Suites::spin);
        }

        @Test
        void throwsAnother() {
            swallows();
            throw new IllegalStateException("later");
        }

        @Test
        void aborts() {
            swallows();
            assumeTrue(false, "later");
        }

        @Test
        void hangsAgain() {
            swallows();
            swallows();
        }
    }

    @Hangproof
    static class Generated {
        @ParameterizedTest(name = "parameter {0}")
        @ValueSource(ints = {1, 2, 3})
        void parameterized(int number) {
            walk(number < 3 ? new Node() : null);
        }

        @TestFactory
        Stream<DynamicTest> dynamic() {
            return Stream.of(dynamicTest("dynamic 1", Suites::spin), dynamicTest("dynamic 2", () -> {}));
        }

        @TestFactory
        Stream<DynamicTest> factory() {
            spin();
            return Stream.empty();
        }
    }

    @Hangproof
    static class Constructor {
        Constructor() {
            spin();
        }

        @Test
        void constructed() {}
    }

    @Hangproof
    static class AroundEach {
        @BeforeEach
        @AfterEach
        void hang() {
            spin();
        }

        @Test
        void aroundEach() {}
    }

    @Hangproof
    static class AroundAll {
        @BeforeAll
        @AfterAll
        static void hang() {
            spin();
        }

        @Test
        void aroundAll() {}
    }

    @Hangproof
    static class Timeouts {
        @Test
        @Timeout(value = 3600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
        void separateThread() {
            spin();
        }

        @Test
        void preemptively() {
            assertTimeoutPreemptively(Duration.ofHours(1), Suites::spin);
        }

        /** JUnit leaves the thread spinning when its time is up. The loop starts only after that. */
        @Test
        void abandoned() throws InterruptedException {
            CompletableFuture<Thread> started = new CompletableFuture<>();
            CompletableFuture<Void> timedOut = new CompletableFuture<>();
            assertThrows(AssertionError.class, () -> assertTimeoutPreemptively(Duration.ofSeconds(1), () -> {
                started.complete(Thread.currentThread());
                timedOut.join();
                spin();
            }));
            timedOut.complete(null);
            started.join().join();
            System.out.println("the abandoned thread ended");
        }
    }

    @Hangproof
    @Execution(ExecutionMode.CONCURRENT)
    static class Parallel {
        static final CyclicBarrier ALL_STARTED = new CyclicBarrier(3);
        static final CyclicBarrier ALL_STOPPED = new CyclicBarrier(3);

        @ParameterizedTest(name = "parallel {0}")
        @ValueSource(ints = {1, 2, 3})
        void together(int number) throws Exception {
            ALL_STARTED.await();
            try {
                walk(number < 3 ? new Node() : null);
            } finally {
                ALL_STOPPED.await();
            }
        }
    }

    @Hangproof
    static class Healthy {
        volatile boolean isDone;
        volatile long limit = 1L << 44;

        @Test
        void waits() {
            after("waiting", () -> isDone = true);
            while (!isDone) {
                Thread.onSpinWait();
            }
        }

        /** It would take hours, so it is cut short once it has been judged. */
        @Test
        void isSlow() {
            after("finite", () -> limit = 0);
            long sum = 0;
            for (long number = 0; number < limit; number++) {
                sum = 31 * sum + number;
            }
            assertEquals(0, limit, "after a sum of " + sum);
        }
    }

    static class Stuck {
        static final Node SHARED = new Node();
        /** With no other thread alive, a shared ring would be as good as a private one. */
        static final Timer BYSTANDER = new Timer(true);

        @Test
        @Hangproof
        void walksSharedRing() {
            if (Boolean.getBoolean("repair")) {
                after("stuck", () -> SHARED.next = null);
            }
            walk(SHARED);
        }
    }

    @Hangproof
    static class OwnThread {
        @Test
        void startsSpinner() throws InterruptedException {
            Thread spinner = new Thread(Suites::spin, "spinner");
            spinner.start();
            spinner.join();
        }
    }

    static class Unmarked {
        @Test
        void unmarked() {
            spin();
        }
    }

    @Hangproof
    static class Quick {
        @Test
        void first() {}

        @Test
        void second() {}
    }
}
