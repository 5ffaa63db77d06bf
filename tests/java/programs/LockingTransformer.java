// ends: no
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

/** A Java agent whose transformer takes a lock that the spinning thread never releases, as one that logs may. */
public class LockingTransformer implements ClassFileTransformer {
    static final Object LOG = new Object();
    static int beats;

    public static void premain(String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new LockingTransformer(), true);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        synchronized (LOG) {
            return null;
        }
    }

    public static void main(String[] args) {
        synchronized (LOG) {
            System.out.println("ready");
            while (true) beats++;
        }
    }
}
