// verdict: infinite
// ends: no
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.charset.StandardCharsets;

/** Every name and string of its loop holds markup and terminal escape codes. Some are patched in, as javac refuses them. */
public class HostileNames {
    static final String TEXT = "\"'></title><script>\u001b[2J\u202e\nFORGED";

    public static final class ClassPlaceholder_____________ implements Runnable {
        String text = TEXT;
        ClassPlaceholder_____________ fieldPlaceholder_____________;

        public ClassPlaceholder_____________() {}

        @Override
        public void run() {
            fieldPlaceholder_____________ = new ClassPlaceholder_____________();
            fieldPlaceholder_____________.fieldPlaceholder_____________ = this;
            methodPlaceholder____________(this);
        }

        static void methodPlaceholder____________(ClassPlaceholder_____________ localPlaceholder_____________) {
            // </code></td></table><script>document.title = "FORGED"</script>
            while (!localPlaceholder_____________.text.equals("</code><img src=x onerror=alert(1)>")) {
                localPlaceholder_____________ = localPlaceholder_____________.fieldPlaceholder_____________;
            }
        }
    }

    /** The same length keeps the class file whole. */
    static String rename(String classFile, String start, String name) {
        int length = "ClassPlaceholder_____________".length();
        return classFile.replace(start + "_".repeat(length - start.length()), name + "_".repeat(length - name.length()));
    }

    public static void main(String[] args) throws Exception {
        Thread.currentThread().setName(TEXT);
        String classFile;
        try (InputStream in = HostileNames.class.getResourceAsStream("HostileNames$ClassPlaceholder_____________.class")) {
            classFile = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        classFile = rename(classFile, "ClassPlaceholder", "Class\"><img src=x>\033c\nFORGED");
        classFile = rename(classFile, "fieldPlaceholder", "field\"><iframe>\033c\nFORGED");
        classFile = rename(classFile, "methodPlaceholder", "method\" onclick=\"x\033c\nFORGED");
        classFile = rename(classFile, "localPlaceholder", "local\" onload=\"<a>\033c\nFORGED");
        classFile = classFile.replace("HostileNames.java", "<embed>\033c\"&_.java");
        Class<?> hostile = MethodHandles.lookup().defineClass(classFile.getBytes(StandardCharsets.ISO_8859_1));
        ((Runnable) hostile.getConstructor().newInstance()).run();
    }
}
