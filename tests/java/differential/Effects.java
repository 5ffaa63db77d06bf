import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Vector;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;

/**
 * The models that leave something unknown. Each must give the verdict that it is there for, and must not hide an exit
 * that reads what it leaves unknown.
 */
final class Effects {
    /** No test runs for this many laps, and yet a collection can hold as many. */
    static final int FAR = 1_000_000_000;

    private static Object sink;

    interface Lap {
        boolean goesOn(long lap) throws Exception;
    }

    /** Throws when it is printed often enough. */
    static final class Tiring {
        private long uses;

        @Override
        public String toString() {
            return ++uses < FAR ? "fine" : sink.toString().substring(FAR);
        }
    }

    private Effects() {}

    public static void main(String[] args) throws IOException {
        text();
        implicitExceptions();
        output();
        growth();
        input();
        liveness();
    }

    /** A first lap links what the body uses. Yielding keeps what grows small. */
    static void spin(String verdicts, String name, Lap body) {
        try {
            body.goesOn(0);
        } catch (Exception exception) {
            throw new IllegalStateException(name, exception);
        }
        Trials.expect(verdicts, name, () -> {
            for (long lap = 0; body.goesOn(lap); lap++) {
                Thread.yield();
            }
        });
    }

    static void text() {
        spin("infinite", "text of a counter", lap -> {
            sink = new Object[] {
                (byte) lap, (char) lap, (short) lap, (int) lap, lap, (float) lap, (double) lap,
                Integer.toString((int) lap),
                Long.toHexString(lap), Double.toString(lap), String.valueOf((char) lap), "lap " + lap,
                new StringBuilder().append(lap).toString(),
            };
            return true;
        });
        spin("infinite", "a formatted counter", lap -> (sink = String.format("%s %04d", "lap", lap)) != null);
        String[] path = {""};
        spin("infinite", "a growing string", lap -> (path[0] = "/" + path[0]) != null);
        spin(Trials.UNPROVED, "exit on a growing string", lap -> (path[0] = "/" + path[0]).length() < FAR);
        spin(Trials.UNPROVED, "exit on formatted text", lap -> String.format("%d", lap).length() < 12);
        spin(Trials.UNPROVED, "exit on a bad format", lap -> String.format(lap == FAR ? "%d %d" : "%d", lap) != null);
        spin(Trials.UNPROVED, "exit on text", lap -> Long.toString(lap).length() < 12);
        spin(Trials.UNPROVED, "exit on a box's identity", lap -> Long.valueOf(lap >> 30) == Long.valueOf(lap >> 30));
        spin(Trials.UNPROVED, "exit on a bad code point", lap -> Character.toString((int) (lap >> 20)) != null);
    }

    static Exception failureOf(long lap) {
        try {
            sink = 1 / (lap == FAR ? 0 : 1);
            return null;
        } catch (ArithmeticException exception) {
            return exception;
        }
    }

    static void implicitExceptions() {
        // A path that would load or initialise a class is refused for that alone.
        Exception other = new IllegalStateException(new ArithmeticException());
        spin("infinite", "a rare exception", lap -> {
            Exception failure = failureOf(lap);
            return failure == null || failure.getCause() == null;
        });
        spin(Trials.UNPROVED, "exit after initCause", lap -> {
            Exception failure = failureOf(lap);
            try {
                return failure == null || failure.initCause(null) != failure;
            } catch (IllegalStateException hasCause) {
                return true;
            }
        });
        spin(Trials.UNPROVED, "exit after addSuppressed", lap -> {
            Exception failure = failureOf(lap);
            if (failure != null) {
                failure.addSuppressed(other);
            }
            return failure == null || failure.getSuppressed().length == 0;
        });
    }

    static void output() throws IOException {
        FileOutputStream nowhere = new FileOutputStream("/dev/null");
        PrintStream out = new PrintStream(nowhere);
        spin("infinite", "printing", lap -> {
            out.println(lap);
            out.print(new char[] {'c'});
            out.write('b');
            out.printf("%d %s%n", lap, "text");
            out.flush();
            nowhere.write(1);
            return true;
        });
        spin("infinite", "stack traces", lap -> {
            new IllegalStateException("outer", new IOException("inner")).printStackTrace(out);
            return true;
        });
        Logger logger = Logger.getAnonymousLogger();
        logger.setUseParentHandlers(false);
        logger.addHandler(new StreamHandler(out, new SimpleFormatter()));
        spin("infinite", "logging", lap -> {
            logger.warning("again");
            return true;
        });
        Tiring tiring = new Tiring();
        spin(Trials.UNPROVED, "exit by a printed object", lap -> out.printf("%s", tiring) == out);
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        PrintStream keeper = new PrintStream(kept);
        spin(Trials.UNPROVED, "exit on what was printed", lap -> keeper.append('x') == keeper && kept.size() < FAR);
    }

    static void growth() {
        List<Object> list = new ArrayList<>();
        Vector<Object> vector = new Vector<>();
        ArrayDeque<Object> deque = new ArrayDeque<>();
        StringBuilder builder = new StringBuilder();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        spin("infinite", "growing lists",
                lap -> list.add("") && vector.add("") && deque.add("") && deque.offerFirst(""));
        spin("infinite", "growing buffers", lap -> {
            bytes.write(1);
            bytes.write(new byte[2], 1, 1);
            return builder.append('c').append("s").append(lap > 0).append(lap) == builder;
        });
        List<Object> trail = new ArrayList<>();
        List<Object> page = List.of("a", "b");
        spin("infinite", "inserting and adding pages", lap -> {
            trail.add(0, "");
            return list.addAll(page) && !list.addAll(List.of());
        });
        spin(Trials.UNPROVED, "exit on a place beyond a list", lap -> {
            trail.add(lap == FAR ? Integer.MAX_VALUE : 0, "");
            return true;
        });
        spin(Trials.UNPROVED, "exit on an empty page", lap -> list.addAll(lap == FAR ? List.of() : page));
        spin(Trials.UNPROVED, "exit on a missing page", lap -> list.addAll(lap == FAR ? null : page));
        spin(Trials.UNPROVED, "exit on a list's size", lap -> list.add("") && list.size() != FAR);
        spin(Trials.UNPROVED, "exit on a builder's length", lap -> builder.append('c').length() != FAR);
        spin(Trials.UNPROVED, "exit on null in a deque", lap -> deque.add(lap == FAR ? null : ""));
    }

    static void input() throws IOException {
        long start = System.nanoTime();
        spin("waiting", "nanoTime", lap -> System.nanoTime() - start < 1L << 50);
        spin("waiting", "currentTimeMillis", lap -> System.currentTimeMillis() < 1L << 50);
        spin("waiting", "Instant", lap -> java.time.Instant.now().getEpochSecond() < 1L << 40);
        spin("infinite", "a clock that no exit reads", lap -> (sink = System.nanoTime()) != null);
        spin("waiting", "identity hashes", lap -> new Object().hashCode() != 0);
        Object[] anchor = {new Object()};
        WeakReference<Object> weak = new WeakReference<>(anchor[0]);
        SoftReference<Object> soft = new SoftReference<>(new Object());
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        sink = anchor;
        spin("infinite", "anchored weak reference", lap -> weak.get() != null);
        spin("waiting|unknown", "weak reference that loses its anchor", lap -> {
            if (lap == FAR) {
                anchor[0] = null;
            }
            return weak.get() != null;
        });
        spin("waiting", "soft reference", lap -> soft.get() != null);
        spin("waiting", "reference queue", lap -> queue.poll() == null);
        ByteBuffer direct = ByteBuffer.allocateDirect(1);
        spin("waiting", "native memory", lap -> direct.get(0) == 0);
        files();
        Object monitor = new Object();
        spin("infinite", "pauses", lap -> {
            Thread.sleep(0);
            LockSupport.unpark(Thread.currentThread());
            LockSupport.park();
            Thread.currentThread().interrupt();
            synchronized (monitor) {
                try {
                    monitor.wait(1);
                    return false;
                } catch (InterruptedException expected) {
                    return !Thread.interrupted();
                }
            }
        });
    }

    static void files() throws IOException {
        File file = new File("empty");
        new FileOutputStream(file).close();
        spin("waiting", "file state",
                lap -> file.exists() && file.length() == 0 && file.lastModified() != 0 && file.canRead());
        try (FileInputStream stream = new FileInputStream(file);
                RandomAccessFile random = new RandomAccessFile(file, "r")) {
            byte[] buffer = new byte[1];
            spin("waiting", "available", lap -> stream.available() == 0);
            spin("waiting", "a stream's end", lap -> stream.read() < 0 && stream.read(buffer) < 0 && random.read() < 0);
            ByteBuffer direct = ByteBuffer.allocateDirect(1);
            spin("waiting", "a channel's end", lap -> random.getChannel().read(direct) < 0);
        }
    }

    /** Comes last, since every other trial counts on being alone. */
    static void liveness() {
        Thread sleeper = new Thread(new Semaphore(0)::acquireUninterruptibly);
        sleeper.setDaemon(true);
        sleeper.start();
        spin("waiting", "liveness", lap -> sleeper.isAlive());
    }
}
