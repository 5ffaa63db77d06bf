// verdict: waiting|stuck
// loop: HandedOverByQueue.spin
// ends: yes
// Only this thread can reach the reference, until the collector puts it in a queue that another thread polls.
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;

public class HandedOverByQueue {
    static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    static volatile Object resource = new Object();

    static class Watch extends PhantomReference<Object> {
        volatile boolean released;

        Watch() {
            super(resource, QUEUE);
        }
    }

    static void spin(Watch watch) {
        while (!watch.released) { }
    }

    static void releaseLater() {
        try {
            Thread.sleep(3_000);
            resource = null;
            System.gc();
            ((Watch) QUEUE.remove()).released = true;
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) {
        Watch watch = new Watch();
        new Thread(HandedOverByQueue::releaseLater).start();
        spin(watch);
    }
}
