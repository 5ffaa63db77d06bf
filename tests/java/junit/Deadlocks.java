// ends: yes
// jars: junit-platform-console-standalone-1.13.4.jar hangproof-junit.jar
import hangproof.junit.Hangproof;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs its own tests, and prints a line for each. */
@Hangproof
public class Deadlocks {
    public static void main(String[] args) {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        request.selectors(DiscoverySelectors.selectClass(Deadlocks.class));
        LauncherFactory.create().execute(request.build(), new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier test, TestExecutionResult result) {
                if (test.isTest()) {
                    String outcome = result.getThrowable().map(it -> it.getMessage().split("\\s+")[1]).orElse("passed");
                    System.out.println(test.getDisplayName() + ": " + outcome);
                }
            }
        });
    }

    @Test
    void lostFuture() {
        new CompletableFuture<String>().join();
    }

    @Test
    void lateLatch() throws Exception {
        CountDownLatch latch = new CountDownLatch(1);
        CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(latch::countDown);
        latch.await();
    }

    /** The test's thread is in the queue for a monitor, so the other one is thrown out. */
    @Test
    void monitorAndLock() throws Exception {
        Object monitor = new Object();
        Lock lock = new ReentrantLock();
        CountDownLatch entered = new CountDownLatch(1);
        lock.lock();
        Thread other = new Thread(() -> {
            synchronized (monitor) {
                entered.countDown();
                lock.lock();
            }
        });
        other.setUncaughtExceptionHandler((thread, error) -> {});
        other.start();
        entered.await();
        synchronized (monitor) {
            lock.unlock();
        }
    }
}
