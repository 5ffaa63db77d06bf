// verdict: finite|unknown
// loop: Filler.run
// ends: yes
// flags: -Xbootclasspath/a:. -Xmx64m
// A class on the boot class path is still the application's, and its handler expects memory to run out.
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Paths;

public class FillsFromBootPath {
    public static class Filler implements Runnable {
        Object[] chain;
        long work;

        @Override
        public void run() {
            try {
                while (true) {
                    chain = new Object[] {chain, new byte[1000]};
                    for (int i = 0; i < 30000; i++) work = work * 31 + (work >>> 3);
                }
            } catch (OutOfMemoryError expected) {
                chain = null;
            }
        }
    }

    public static void main(String[] args) throws Exception {
        String name = "FillsFromBootPath$Filler";
        try (InputStream file = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            Files.copy(file, Paths.get(name + ".class"));
        }
        ((Runnable) Class.forName(name, true, null).getConstructor().newInstance()).run();
    }
}
