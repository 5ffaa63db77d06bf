import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Holds one compiled batch of loops. Answers each line of standard input with one line, and ends with its input. */
public class Oracle extends ClassLoader {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    private static final StandardJavaFileManager FILES = JAVAC.getStandardFileManager(null, null, null);

    private final Map<String, ByteArrayOutputStream> classes = new HashMap<>();

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        Oracle batch = null;
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] request = line.split(" ", 2);
            if (request[0].equals("compile")) {
                batch = new Oracle();
            }
            System.out.println(switch (request[0]) {
                case "compile" -> batch.compile(Path.of(request[1]));
                case "class" -> HexFormat.of().formatHex(batch.classFile(request[1]));
                case "run" -> batch.run(Arrays.stream(request[1].split(" ")).mapToLong(Long::parseLong).toArray());
                default -> throw new IllegalArgumentException(line);
            });
        }
    }

    private boolean compile(Path source) {
        JavaFileManager inMemory = new ForwardingJavaFileManager<>(FILES) {
            @Override
            public JavaFileObject getJavaFileForOutput(Location at, String name,
                    JavaFileObject.Kind kind, FileObject from) {
                return new SimpleJavaFileObject(URI.create("memory:/" + name), kind) {
                    @Override
                    public OutputStream openOutputStream() {
                        return classes.computeIfAbsent(name, absent -> new ByteArrayOutputStream());
                    }
                };
            }
        };
        List<String> options = List.of("-proc:none", "-g:none", "-Xlint:none", "-nowarn", "-Xmaxerrs", "3");
        return JAVAC.getTask(null, inMemory, null, options, null, FILES.getJavaFileObjects(source)).call();
    }

    private byte[] classFile(String name) throws IOException {
        if (classes.containsKey(name)) {
            return classes.get(name).toByteArray();
        }
        try (InputStream file = getSystemResourceAsStream(name + ".class")) {
            return file.readAllBytes();
        }
    }

    private Object run(long[] request) throws ReflectiveOperationException {
        return loadClass("Twin").getMethod("fate", long[].class).invoke(null, (Object) request);
    }

    @Override
    protected Class<?> findClass(String name) {
        byte[] file = classes.get(name).toByteArray();
        return defineClass(name, file, 0, file.length);
    }
}
