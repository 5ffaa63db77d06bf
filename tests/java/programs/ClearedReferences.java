// ends: no
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Keeps the Reference Handler busy for a moment, lets it sleep, and then spins on another thread. */
public class ClearedReferences {
    static final List<WeakReference<Object>> REFERENCES = new ArrayList<>();

    public static void main(String[] args) throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        List<Object> referents = new ArrayList<>();
        for (int count = 0; count < 500_000; count++) {
            referents.add(new Object());
            REFERENCES.add(new WeakReference<>(referents.get(count), queue));
        }
        referents.clear();
        System.gc();
        Thread.sleep(1500);
        new Thread(ClearedReferences::spin, "spinner").start();
    }

    static void spin() {
        while (true) {
            Thread.onSpinWait();
        }
    }
}
