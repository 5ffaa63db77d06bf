// ends: late
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/**
 * A Java agent that changes which exception a loop catches, and none of its instructions. The argument says whether it
 * does so "before" the loop begins, which then never ends, or "during" it, which leaves that frame as it was.
 */
public class RewrittenHandler implements ClassFileTransformer {
    static Instrumentation instrumentation;
    static volatile boolean isLooping;

    static final class Minor extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static final class Major extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static final class Source {
        private final RuntimeException failure = new Major();
        private long left = 1L << 50;

        void next() {
            if (--left == 0) throw failure;
        }
    }

    static final class Worker {
        static void drain(Source source) {
            isLooping = true;
            while (true) {
                try {
                    source.next();
                } catch (Minor e) {
                    continue;
                }
            }
        }
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (old != Worker.class) return null;
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        return text.replace("Minor", "Major").getBytes(StandardCharsets.ISO_8859_1);
    }

    public static void main(String[] args) throws Exception {
        Class<?> worker = Worker.class;
        instrumentation.addTransformer(new RewrittenHandler(), true);
        if (args[0].equals("before")) instrumentation.retransformClasses(worker);
        new Thread(() -> Worker.drain(new Source())).start();
        while (!isLooping) Thread.yield();
        if (args[0].equals("during")) instrumentation.retransformClasses(worker);
        System.out.println("ready");
    }
}
