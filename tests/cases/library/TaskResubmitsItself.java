// verdict: infinite|stuck
// loop: java.util.concurrent.ThreadPoolExecutor.runWorker
// ends: no
// A task whose condition never holds puts itself back on its executor.
import java.util.*;
import java.util.concurrent.*;

public class TaskResubmitsItself {
    static final ExecutorService POOL = Executors.newSingleThreadExecutor();

    static void awaitReady(Map<String, Boolean> state) {
        if (!state.getOrDefault("ready", false)) POOL.execute(() -> awaitReady(state));
    }

    public static void main(String[] args) {
        awaitReady(new HashMap<>(Map.of("Ready", true)));
    }
}
