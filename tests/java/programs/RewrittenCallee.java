// ends: yes
import java.io.File;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;

/** Is its own Java agent. Once the file {@code go} exists, a second thread rewrites what keeps the loop going. */
public class RewrittenCallee {
    static Instrumentation instrumentation;

    static class Switch {
        static boolean isOn() {
            return "on!".charAt(2) == '!';
        }
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) {
        Thread rewriter = new Thread(() -> {
            try (var file = Switch.class.getResourceAsStream("RewrittenCallee$Switch.class")) {
                while (!new File("go").exists()) Thread.sleep(10);
                String text = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1).replace("on!", "off");
                byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
                instrumentation.redefineClasses(new ClassDefinition(Switch.class, bytes));
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        rewriter.start();
        if (args[0].equals("calls")) {
            while (Switch.isOn()) {
                continue;
            }
        } else {
            for (int turn = 0; turn != 2; turn ^= 1) {
                continue;
            }
        }
    }
}
