// verdict: blocked
// thread: main
// ends: yes
// The only worker never comes back, but a watchdog takes the queued task and runs it.
import java.util.concurrent.*;

public class QueueDrainedLater {
    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1);
        pool.execute(() -> new Semaphore(0).acquireUninterruptibly());
        Executor later = CompletableFuture.delayedExecutor(5, TimeUnit.SECONDS);
        later.execute(() -> pool.shutdownNow().forEach(Runnable::run));
        pool.submit(() -> 1).get();
        System.exit(0);
    }
}
