// verdict: stuck|waiting|unknown
// loop: Plugin.run
// ends: yes
// flags: -Xint
// Another thread loads a second Token after the check, so a late call that names one cannot be linked.
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;

public class DuplicateLoadedLater {
    public static class Token { }

    public static class Host {
        public static void greet() { }
        public static void accept(Token token) { }
    }

    /** Defines the plug-in and a second Token itself. */
    static class Sandbox extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
            if (!(name.endsWith("Plugin") || name.endsWith("Token"))) return super.loadClass(name, resolves);
            try {
                byte[] bytes = Files.readAllBytes(Paths.get(getResource(name + ".class").toURI()));
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException | URISyntaxException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static class Plugin implements Runnable {
        public static volatile long hash;

        public void run() {
            Host.greet();
            for (long n = 0; ; n++) {
                hash = n;
                if (n == 200_000_000L) Host.accept(null);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        new Token();
        Sandbox sandbox = new Sandbox();
        Class<?> plugin = sandbox.loadClass("DuplicateLoadedLater$Plugin");
        new Thread(() -> {
            try {
                while (plugin.getField("hash").getLong(null) < 150_000_000L) Thread.sleep(10);
                sandbox.loadClass("DuplicateLoadedLater$Token");
            } catch (ReflectiveOperationException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }).start();
        try {
            ((Runnable) plugin.getConstructor().newInstance()).run();
        } catch (LinkageError e) {
            System.out.println(e);
        }
    }
}
