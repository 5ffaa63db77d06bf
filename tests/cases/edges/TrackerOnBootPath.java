// verdict: waiting|stuck
// loop: TrackerOnBootPath.spin
// ends: yes
// flags: -Xbootclasspath/a:.
// A class on the boot class path is still the application's: its references may carry the loop's state to a queue.
import java.io.InputStream;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

public class TrackerOnBootPath {
    static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    static volatile Object resource = new Object();

    public static class Tracker extends PhantomReference<Object> {
        public final AtomicBoolean released;

        public Tracker(Object resource, ReferenceQueue<Object> queue, AtomicBoolean released) {
            super(resource, queue);
            this.released = released;
        }
    }

    static void spin(AtomicBoolean released) {
        while (!released.get()) { }
    }

    public static void main(String[] args) throws Exception {
        String name = "TrackerOnBootPath$Tracker.class";
        try (InputStream file = ClassLoader.getSystemResourceAsStream(name)) {
            Files.copy(file, Paths.get(name));
        }
        AtomicBoolean released = new AtomicBoolean();
        List<Tracker> trackers = new ArrayList<>(List.of(new Tracker(resource, QUEUE, released)));
        if (Tracker.class.getClassLoader() != null) throw new AssertionError();
        new Thread(() -> {
            try {
                Thread.sleep(2_500);
                resource = null;
                System.gc();
                ((Tracker) QUEUE.remove()).released.set(true);
            } catch (InterruptedException e) { throw new AssertionError(e); }
        }).start();
        spin(released);
        Reference.reachabilityFence(trackers);
    }
}
