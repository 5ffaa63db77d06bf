// verdict: blocked
// thread: main
// ends: yes
// Up to JDK 18 a thread group is notified when its last thread ends, as an idle worker does in time.
import java.util.concurrent.*;

public class GroupEmptiesLater {
    public static void main(String[] args) throws Exception {
        ThreadGroup jobs = new ThreadGroup("jobs");
        ThreadFactory factory = worker -> new Thread(jobs, worker);
        new ThreadPoolExecutor(0, 1, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), factory).submit(() -> 1).get();
        synchronized (jobs) {
            jobs.wait(Runtime.version().feature() < 19 ? 0 : 5000);
        }
    }
}
