// verdict: blocked
// thread: flusher
// ends: yes
// The JVM exits when the idle worker ends, and the JDK's own hook then closes the handler, which wakes a daemon.
import java.util.concurrent.*;
import java.util.logging.*;

public class HandlerClosedAtExit {
    public static void main(String[] args) throws Exception {
        Semaphore closed = new Semaphore(0);
        Logger.getLogger("").addHandler(new StreamHandler() {
            @Override
            public void close() {
                closed.release();
            }
        });
        Thread flusher = new Thread(() -> closed.acquireUninterruptibly(), "flusher");
        flusher.setDaemon(true);
        flusher.start();
        new ThreadPoolExecutor(0, 1, 5, TimeUnit.SECONDS, new SynchronousQueue<>()).submit(() -> 1).get();
    }
}
