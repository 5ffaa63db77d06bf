// verdict: blocked|deadlock
// thread: main
// ends: no
// The reply was lost, but a timer's thread could still find the future. The finding should name the map.
import java.util.*;
import java.util.concurrent.*;

public class FutureInPendingMap {
    static void startHeartbeat() {
        new Timer("heartbeat", true).schedule(new TimerTask() {
            public void run() {}
        }, 0, 100);
    }

    static final Map<Integer, CompletableFuture<String>> PENDING = new ConcurrentHashMap<>();

    public static void main(String[] args) {
        startHeartbeat();
        System.out.println(PENDING.computeIfAbsent(17, id -> new CompletableFuture<>()).join());
    }
}
