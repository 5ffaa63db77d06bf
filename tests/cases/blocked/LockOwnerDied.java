// verdict: deadlock
// thread: main
// ends: no
// An exception skipped unlock, and the owner has ended. The lock is static, and a timer is alive.
import java.util.*;
import java.util.concurrent.locks.*;

public class LockOwnerDied {
    static void startHeartbeat() {
        new Timer("heartbeat", true).schedule(new TimerTask() {
            public void run() {}
        }, 0, 100);
    }

    static final Lock LOCK = new ReentrantLock();

    public static void main(String[] args) throws Exception {
        startHeartbeat();
        Thread writer = new Thread(() -> {
            LOCK.lock();
            Integer.parseInt("x");
            LOCK.unlock();
        }, "writer");
        writer.start();
        writer.join();
        LOCK.lock();
    }
}
