// ends: no
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.Permission;
import java.security.ProtectionDomain;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Spins in one thread, with application code in each place where the JDK calls back. When its input ends, it prints
 * every such call that came meanwhile. The argument "guarded" adds a security manager.
 */
public class Onlookers {
    static final Queue<Throwable> CALLS = new ConcurrentLinkedQueue<>();
    static final InheritableThreadLocal<String> INHERITED = new InheritableThreadLocal<String>() {
        @Override
        protected String childValue(String value) {
            note("childValue");
            return value;
        }
    };
    static volatile boolean isWatching;

    static void note(Object what) {
        if (isWatching) CALLS.add(new Throwable(String.valueOf(what)));
    }

    public static void premain(String options, Instrumentation instrumentation) {
        INHERITED.set("from an earlier agent");
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (old != null || loader != null) note(name);
                return null;
            }
        }, true);
    }

    @SuppressWarnings("removal")
    static final class Guard extends SecurityManager {
        static void install() {
            System.setSecurityManager(new Guard());
        }

        @Override
        public void checkPermission(Permission permission) {
            note(permission);
        }

        @Override
        public void checkAccess(ThreadGroup group) {
            note("checkAccess");
        }
    }

    static final class Spinner extends Thread {
        private Spinner next = this;

        @Override
        public void run() {
            Spinner at = this;
            while (at != null) {
                synchronized (this) {
                    at = at.next;
                }
            }
        }

        @Override
        public int hashCode() {
            note("hashCode");
            return 1;
        }

        @Override
        public boolean equals(Object other) {
            note("equals");
            return this == other;
        }

        @Override
        public String toString() {
            note("toString");
            return "spinner";
        }

        @Override
        public boolean isInterrupted() {
            note("isInterrupted");
            return false;
        }

        @Override
        public ClassLoader getContextClassLoader() {
            note("getContextClassLoader");
            return null;
        }

        @Override
        public State getState() {
            note("getState");
            return State.RUNNABLE;
        }
    }

    public static void main(String[] args) throws IOException {
        if (args.length > 0) Guard.install();
        Thread spinner = new Spinner();
        spinner.setDaemon(true);
        System.out.println("ready");
        isWatching = true;
        spinner.start();
        System.in.read();
        isWatching = false;
        for (Throwable call : CALLS) call.printStackTrace(System.out);
    }
}
