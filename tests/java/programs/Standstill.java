import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

// ends: no
// Nothing spins: two threads are in a deadlock, one is blocked behind them, and one retries for ever with a sleep.
public class Standstill {
    static final Object MONITOR = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final CountDownLatch BOTH_HOLD = new CountDownLatch(2);

    static void meet() {
        BOTH_HOLD.countDown();
        while (BOTH_HOLD.getCount() > 0) Thread.yield();
    }

    static void left() {
        synchronized (MONITOR) {
            meet();
            LOCK.lock();
        }
    }

    static void right() {
        LOCK.lock();
        meet();
        late();
    }

    static void late() {
        synchronized (MONITOR) {
            System.out.println("entered");
        }
    }

    static void retry(int attempts) {
        while (attempts < 3) {
            try {
                Thread.sleep(50);
            } catch (InterruptedException interruption) {
                return;
            }
        }
    }

    static Thread start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws InterruptedException {
        Thread left = start("left", Standstill::left);
        Thread right = start("right", Standstill::right);
        start("retry-1", () -> retry(0));
        BOTH_HOLD.await();
        Thread late = start("late", Standstill::late);
        while (!LOCK.hasQueuedThread(left) || right.getState() != Thread.State.BLOCKED || late.getState() != Thread.State.BLOCKED) {
            Thread.sleep(10);
        }
        System.out.println("ready");
    }
}
