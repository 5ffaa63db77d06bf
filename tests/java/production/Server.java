// ends: no
// java: 8
// A server on loopback for the soak test. It prints its port, and gives each connection a thread. Every request runs
// in a class loader of its own, while another thread makes garbage. A request and its answer are one line each:
//   mix SEED COUNT    the result of so many steps of a generator
//   hang KIND 0       "freed", once hangproof has ended an endless loop: over objects if KIND is 0, or else over numbers
//   census 0 0        after a collection, the loaders that are still alive and the bytes of heap in use
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.LongBinaryOperator;

public class Server {
    static final URL[] CLASS_PATH = {Server.class.getProtectionDomain().getCodeSource().getLocation()};
    static final Map<ClassLoader, Boolean> LOADERS = Collections.synchronizedMap(new WeakHashMap<>());
    /** Garbage lives here for long enough to be copied. */
    static final byte[][] RECENT = new byte[64][];

    public static final class Mix implements LongBinaryOperator {
        @Override
        public long applyAsLong(long state, long count) {
            for (long step = 0; step < count; step++) {
                state = state * 6364136223846793005L + 1442695040888963407L;
            }
            return state;
        }
    }

    public static final class Hang implements LongBinaryOperator {
        Hang next = this;

        @Override
        public long applyAsLong(long kind, long side) {
            while (kind != 0 && side < 2) {
                side = 1 - side;
            }
            Hang cursor = this;
            while (cursor != null) {
                cursor = cursor.next;
            }
            return 0;
        }
    }

    static long run(String name, long first, long second) throws IOException, ReflectiveOperationException {
        try (URLClassLoader loader = new URLClassLoader(CLASS_PATH, null)) {
            LOADERS.put(loader, true);
            return ((LongBinaryOperator) loader.loadClass(name).getConstructor().newInstance()).applyAsLong(first, second);
        }
    }

    static String answer(String[] words) throws IOException, ReflectiveOperationException {
        if (words[0].equals("census")) {
            System.gc();
            return LOADERS.size() + " " + (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
        }
        try {
            String name = words[0].equals("hang") ? "Server$Hang" : "Server$Mix";
            return Long.toString(run(name, Long.parseLong(words[1]), Long.parseLong(words[2])));
        } catch (Error thrown) {
            return thrown.getClass() == Error.class ? "freed" : thrown.toString();
        }
    }

    static void serve(Socket socket) {
        try (BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), "UTF-8"))) {
            PrintStream out = new PrintStream(socket.getOutputStream(), true, "UTF-8");
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                out.print(answer(line.split(" ")) + "\n");
            }
        } catch (IOException | ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void makeGarbage() {
        try {
            for (int next = 0; ; next = (next + 1) % RECENT.length) {
                RECENT[next] = new byte[128 << 10];
                Thread.sleep(2);
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws IOException {
        new Thread(Server::makeGarbage, "garbage").start();
        try (ServerSocket listener = new ServerSocket(0, 256, InetAddress.getByName("127.0.0.1"))) {
            System.out.println(listener.getLocalPort());
            while (true) {
                Socket socket = listener.accept();
                new Thread(() -> serve(socket)).start();
            }
        }
    }
}
