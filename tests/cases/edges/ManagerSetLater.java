// verdict: stuck|waiting|unknown
// loop: ManagerSetLater.spin
// ends: yes
// Another thread installs a security manager after the check, which refuses a class that a late path is the first to name.
import java.util.ArrayDeque;

@SuppressWarnings("removal")
public class ManagerSetLater {
    static volatile long progress;

    static class Sandbox extends SecurityManager {
        @Override
        public void checkPackageAccess(String name) {
            if (name.equals("java.util")) throw new SecurityException(name);
        }
    }

    static void spin() {
        for (long n = 0; ; n++) {
            progress = n;
            if (n == 400_000_000L) new ArrayDeque<String>();
        }
    }

    public static void main(String[] args) {
        Sandbox sandbox = new Sandbox();
        new Thread(() -> {
            try {
                while (progress < 300_000_000L) Thread.sleep(10);
                System.setSecurityManager(sandbox);
            } catch (InterruptedException | UnsupportedOperationException noManager) {
                System.exit(0);
            }
        }).start();
        try { spin(); } catch (SecurityException expected) { }
    }
}
