// verdict: infinite
// loop: Isolated$Guest.run
// ends: no
// A loop in a class that is defined without a name, by a loader that delegates only java.*. With an argument, the
// class file is first cut short.
import java.io.IOException;
import java.io.InputStream;

public class Isolated extends ClassLoader {
    public static class Guest implements Runnable {
        @Override
        public void run() {
            for (int side = 0; side < 2; side = 1 - side) {
                side &= 1;
            }
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("java.")) {
            throw new ClassNotFoundException(name);
        }
        return super.loadClass(name, resolve);
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        try (InputStream file = Isolated.class.getResourceAsStream("Isolated$Guest.class")) {
            byte[] bytes = file.readAllBytes();
            int length = args.length == 0 ? bytes.length : bytes.length - 100;
            ((Runnable) new Isolated().defineClass(null, bytes, 0, length).getConstructor().newInstance()).run();
        } catch (ClassFormatError error) {
            System.out.println(error);
        }
    }
}
