// verdict: finite|unknown
// loop: Plugin.run
// ends: yes
// A class was refused once and is loaded now, but the JVM repeats the first failure.
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;

public class FailedLinkIsRemembered {
    /** Defines the plug-in itself. */
    static class Sandbox extends ClassLoader {
        boolean hasRefused;

        @Override
        protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
            if (name.equals("java.io.File") && !hasRefused) {
                hasRefused = true;
                throw new ClassNotFoundException(name);
            }
            if (!(name.endsWith("Plugin"))) return super.loadClass(name, resolves);
            try {
                byte[] bytes = Files.readAllBytes(Paths.get(getResource(name + ".class").toURI()));
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException | URISyntaxException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static class Plugin implements Runnable {
        static long hash;

        public void run() {
            try {
                hash += weigh();
            } catch (NoClassDefFoundError e) {
                load();
            }
            for (long n = 0; ; n++) {
                hash = hash * 31 + n * hash;
                if (n == 900_000_000L) hash += weigh();
            }
        }

        int weigh() { return (Object) this instanceof java.io.File ? 1 : 0; }

        static void load() {
            try {
                Class.forName("java.io.File");
            } catch (ClassNotFoundException e) {
                throw new AssertionError(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try {
            ((Runnable) new Sandbox().loadClass("FailedLinkIsRemembered$Plugin").getConstructor().newInstance()).run();
        } catch (LinkageError e) {
            System.out.println(e);
        }
    }
}
