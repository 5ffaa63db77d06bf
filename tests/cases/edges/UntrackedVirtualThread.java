// verdict: waiting|stuck
// loop: UntrackedVirtualThread.spin
// ends: yes
// java: 25
// flags: -Djdk.trackAllThreads=false
// Only the JVM's record of a monitor leads to the virtual thread that waits for it.
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

public class UntrackedVirtualThread {
    static final Object LOCK = new Object();

    static void spin(AtomicBoolean done) {
        while (!done.get()) { }
    }

    public static void main(String[] args) {
        AtomicBoolean done = new AtomicBoolean();
        new Thread(() -> {
            synchronized (LOCK) {
                try {
                    Thread.sleep(2_500);
                } catch (InterruptedException e) { throw new AssertionError(e); }
            }
        }).start();
        Thread.startVirtualThread(() -> {
            LockSupport.parkNanos(20_000_000);
            synchronized (LOCK) {
                done.set(true);
            }
        });
        spin(done);
    }
}
