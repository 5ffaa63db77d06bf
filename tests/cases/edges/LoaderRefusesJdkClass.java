// verdict: finite|unknown
// loop: Plugin.run
// ends: yes
// A sandbox refuses a class of the JDK, which a late path is the first to name.
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;

public class LoaderRefusesJdkClass {
    /** Defines the plug-in itself. */
    static class Sandbox extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
            if (name.equals("java.io.File")) throw new ClassNotFoundException(name);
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
            for (long n = 0; ; n++) {
                hash = hash * 31 + n * hash;
                if (n == 900_000_000L) hash += (Object) this instanceof java.io.File ? 1 : 0;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try {
            ((Runnable) new Sandbox().loadClass("LoaderRefusesJdkClass$Plugin").getConstructor().newInstance()).run();
        } catch (LinkageError e) {
            System.out.println(e);
        }
    }
}
