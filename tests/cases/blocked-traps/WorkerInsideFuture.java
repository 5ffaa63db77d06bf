// verdict: blocked
// thread: main
// ends: yes
// An idle worker's whole life is a task, which is complete once the pool lets the worker go.
import java.util.concurrent.*;

public class WorkerInsideFuture {
    static volatile FutureTask<Void> life;

    public static void main(String[] args) throws Exception {
        ThreadFactory factory = worker -> new Thread(life = new FutureTask<>(worker, null));
        new ThreadPoolExecutor(0, 1, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), factory).submit(() -> 1).get();
        life.get();
    }
}
