// verdict: waiting|stuck
// loop: GarbageQueuedReference.spin
// ends: yes
// flags: -Xmx256m -Xmn64m -XX:+UseSerialGC
// Only a dead object of the old generation leads to the tracker. A young collection still puts it in its queue.
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicBoolean;

public class GarbageQueuedReference {
    static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    static volatile Object resource;
    static volatile Object[] old = new Object[1];

    static class Tracker extends WeakReference<Object> {
        final AtomicBoolean released;

        Tracker(AtomicBoolean released) {
            super(resource = new Object(), QUEUE);
            this.released = released;
        }
    }

    static void spin(AtomicBoolean released) {
        while (!released.get()) { }
    }

    public static void main(String[] args) {
        System.gc();
        AtomicBoolean released = new AtomicBoolean();
        old[0] = new Tracker(released);
        old = null;
        new Thread(() -> {
            try {
                Thread.sleep(3_000);
            } catch (InterruptedException e) { throw new AssertionError(e); }
            for (int i = 0; i < 2_000; i++) resource = new byte[1 << 16];
            try {
                ((Tracker) QUEUE.remove()).released.set(true);
            } catch (InterruptedException e) { throw new AssertionError(e); }
        }).start();
        spin(released);
    }
}
