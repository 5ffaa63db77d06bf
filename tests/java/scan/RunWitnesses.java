package scan;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds the inputs of each witness in a file, calls its method on them, and prints whether the call hangs.
 *
 * <p>A witness is a line of records, separated by commas: {@code object ID TYPE LENGTH}, {@code letter ID INDEX VALUE},
 * {@code element ID INDEX VALUE}, {@code field ID CLASS NAME VALUE} and last {@code call CLASS NAME DESCRIPTOR VALUE...}.
 */
public final class RunWitnesses {
    private static final long SPIN_NANOS = 100_000_000;

    private final Map<String, Object> objects = new HashMap<>();

    @SuppressWarnings("deprecation") // The successor of getId() came after JDK 17.
    public static void main(String[] arguments) throws Exception {
        for (String witness : Files.readAllLines(Path.of(arguments[0]))) {
            Thread thread = new RunWitnesses().prepare(witness.split(","));
            thread.setDaemon(true);
            thread.start();
            while (thread.isAlive() && ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()) < SPIN_NANOS) {
                thread.join(10);
            }
            System.out.println((thread.isAlive() ? "hangs " : "ends ") + thread.getName());
        }
        Runtime.getRuntime().halt(0);
    }

    private Thread prepare(String[] records) throws Exception {
        for (String record : records) {
            String[] words = record.split(" ");
            switch (words[0]) {
                case "object" -> objects.put(words[1], allocate(type(words[2]), Integer.parseInt(words[3])));
                case "letter" -> {
                    StringBuilder text = new StringBuilder((String) objects.get(words[1]));
                    text.setCharAt(Integer.parseInt(words[2]), (char) Integer.parseInt(words[3]));
                    objects.put(words[1], text.toString());
                }
                case "element" -> {
                    Object array = objects.get(words[1]);
                    Array.set(array, Integer.parseInt(words[2]), value(array.getClass().getComponentType(), words[3]));
                }
                case "field" -> {
                    Field field = Class.forName(words[2]).getDeclaredField(words[3]);
                    field.setAccessible(true);
                    field.set(objects.get(words[1]), value(field.getType(), words[4]));
                }
                default -> {
                    return call(words);
                }
            }
        }
        throw new IllegalArgumentException("a witness without a call");
    }

    private Thread call(String[] words) throws ReflectiveOperationException {
        Class<?>[] parameters = MethodType.fromMethodDescriptorString(words[3], null).parameterArray();
        Method method = Class.forName(words[1]).getDeclaredMethod(words[2], parameters);
        method.setAccessible(true);
        MethodHandle handle = MethodHandles.lookup().unreflect(method).asFixedArity();
        List<Object> values = new ArrayList<>();
        for (Class<?> parameter : handle.type().parameterList()) values.add(value(parameter, words[4 + values.size()]));
        Runnable task = () -> {
            try {
                handle.invokeWithArguments(values);
            } catch (Throwable ended) {
                ended.printStackTrace();
            }
        };
        return new Thread(task, words[1] + "." + words[2]);
    }

    private static Class<?> type(String descriptor) {
        return MethodType.fromMethodDescriptorString("()" + descriptor, null).returnType();
    }

    private static Object allocate(Class<?> type, int length) throws ReflectiveOperationException {
        if (type.isArray()) return Array.newInstance(type.getComponentType(), length);
        if (type == String.class) return "\0".repeat(length);
        Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        return unsafe.getType().getMethod("allocateInstance", Class.class).invoke(unsafe.get(null), type);
    }

    private Object value(Class<?> type, String text) {
        if (!type.isPrimitive()) return objects.get(text);
        long number = Long.parseLong(text);
        if (type == boolean.class) return number != 0;
        if (type == char.class) return (char) number;
        if (type == byte.class) return (byte) number;
        if (type == short.class) return (short) number;
        if (type == long.class) return number;
        return (int) number;
    }
}
