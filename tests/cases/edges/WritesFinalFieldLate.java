// verdict: finite|unknown
// loop: Plugin.run
// ends: yes
// A tool has made a field final, so the JVM refuses the write on a late path.
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

public class WritesFinalFieldLate {
    public static class Plugin implements Runnable {
        static long hash;
        private transient volatile int sealed;

        public void run() {
            for (long n = 0; ; n++) {
                hash = hash * 31 + n * hash;
                if (n == 900_000_000L) sealed = 1;
            }
        }
    }

    /** Changes the flags of the class's second field from private transient volatile to private final. */
    static class Sealer extends ClassLoader {
        Class<?> definePlugin() throws Exception {
            try (InputStream file = getResourceAsStream("WritesFinalFieldLate$Plugin.class")) {
                String text = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
                byte[] bytes = text.replace("\0\0\0\u00c2", "\0\0\0\u0012").getBytes(StandardCharsets.ISO_8859_1);
                return defineClass(null, bytes, 0, bytes.length);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try {
            ((Runnable) new Sealer().definePlugin().getConstructor().newInstance()).run();
        } catch (IllegalAccessError e) {
            System.out.println(e);
        }
    }
}
