// verdict: finite|unknown
// loop: Plugin.run
// ends: yes
// Two loaders each have a Token, so a late call that names one in its descriptor cannot be linked.
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;

public class LoadersDisagreeOnClass {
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
        static long hash;

        public void run() {
            Host.greet();
            new Token();
            for (long n = 0; ; n++) {
                hash = hash * 31 + n * hash;
                if (n == 900_000_000L) Host.accept(null);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        new Token();
        try {
            ((Runnable) new Sandbox().loadClass("LoadersDisagreeOnClass$Plugin").getConstructor().newInstance()).run();
        } catch (LinkageError e) {
            System.out.println(e);
        }
    }
}
