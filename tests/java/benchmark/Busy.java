// ends: yes
// Arguments: javac, allocation, exceptions or yields. Each is about a second of healthy work.
import java.lang.reflect.Method;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

public class Busy {
    record Point(int x, int y) {}

    static Object kept;

    static void javac() {
        StringBuilder text = new StringBuilder("import java.util.*; class Made {");
        for (int i = 0; i < 100; i++) {
            text.append("List<String> m").append(i).append("(Map<String, List<Integer>> map) { return map.entrySet().stream()");
            text.append(".filter(e -> e.getValue().size() > ").append(i).append(").map(e -> e.getKey() + \"!\").toList(); }");
        }
        JavaFileObject source = new SimpleJavaFileObject(URI.create("string:///Made.java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreErrors) {
                return text + "}";
            }
        };
        if (!ToolProvider.getSystemJavaCompiler().getTask(null, null, null, List.of("-d", "."), null, List.of(source)).call()) {
            throw new IllegalStateException("it did not compile");
        }
    }

    /** Most points never leave the method, so this is slow wherever escape analysis is off. */
    static long allocate(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            Point point = new Point(i, count - i);
            sum += point.x() ^ point.y();
            if (i % 8 == 0) kept = new int[4];
        }
        return sum;
    }

    static int fail(int depth) {
        if (depth == 0) throw new IllegalStateException();
        return fail(depth - 1) + 1;
    }

    static void exceptions() {
        for (int i = 0; i < 500_000; i++) {
            try {
                fail(3);
            } catch (IllegalStateException expected) {
                kept = expected;
            }
        }
    }

    /** By reflection, so that the file also compiles on JDK 17. */
    static void yields() throws Exception {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Runnable task = () -> {
            for (int i = 0; i < 1_000_000; i++) Thread.yield();
        };
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 4; i++) threads.add((Thread) start.invoke(null, task));
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "javac" -> javac();
            case "allocation" -> {
                for (int round = 0; round < 500; round++) kept = allocate(1_000_000);
            }
            case "exceptions" -> exceptions();
            case "yields" -> yields();
            default -> kept = args[0];
        }
    }
}
