// ends: no
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.concurrent.locks.ReentrantLock;

/** A Java agent whose transformer takes a lock that the spinning thread nearly always holds, as one that logs may. */
public class LockingTransformer implements ClassFileTransformer {
    static final ReentrantLock LOG = new ReentrantLock(true);
    static final Object MONITOR = new Object();
    static volatile long beats;

    public static void premain(String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new LockingTransformer(), true);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (old != null) {
            LOG.lock();
            LOG.unlock();
        }
        return null;
    }

    public static void main(String[] args) {
        System.out.println("ready");
        while (true) {
            LOG.lock();
            // Only the class file shows this block's handler.
            synchronized (MONITOR) {
                for (int i = 0; i < 10_000_000; i++) {
                    beats++;
                }
            }
            LOG.unlock();
        }
    }
}
