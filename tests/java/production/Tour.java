// ends: yes
// java: 8
// flags: -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,java.util.concurrent.CountDownLatch::*
// Runs one hang after another, and prints the verdict with which on-hang=throw has ended each. Then it waits for
// the collector to free what was checked. The argument says whether this collector unloads classes.
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

public class Tour {
    static volatile Object garbage;
    static Link handedOver;

    static final class Link {
        /** Compiled code could keep an old value of a plain field, which leaves attach no proof among threads. */
        volatile Link next = this;
    }

    /** The compiler takes this apart, and old heap walks then miss its field. */
    static final class Wrapper {
        Link link;
    }

    /** Runs in a loader that is thrown away. */
    public static final class Plugin implements Consumer<List<Reference<?>>> {
        Plugin next = this;

        @Override
        public void accept(List<Reference<?>> doomed) {
            Plugin cursor = new Plugin();
            doomed.add(new WeakReference<>(cursor));
            while (cursor != null) {
                cursor = cursor.next;
            }
        }
    }

    static final class PluginLoader extends ClassLoader {
        PluginLoader() {
            super(null);
        }

        Class<?> define(String name) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (InputStream in = Tour.class.getResourceAsStream(name + ".class")) {
                for (int next = in.read(); next >= 0; next = in.read()) {
                    bytes.write(next);
                }
            }
            return defineClass(name, bytes.toByteArray(), 0, bytes.size());
        }
    }

    static void walk(Link link) {
        while (link != null) {
            link = link.next;
        }
    }

    static void walkBy(Link link, UnaryOperator<Link> step) {
        synchronized (link) {
            while (link != null) {
                link = step.apply(link);
            }
        }
    }

    /** Endless only if every local is read exactly. */
    static void mixed(long wide, double half, float quarter, int negative) {
        while (wide == 0x1234_5678_9abcL && half == -0.5 && quarter == -0.25f && negative == -7) {
            negative = -14 - negative;
        }
    }

    static void text(String input) {
        StringBuilder seen = new StringBuilder();
        while (input.indexOf('\u20ac') == 1) {
            seen.setLength(0);
            seen.append(input);
        }
    }

    static void swap(AtomicInteger counter) {
        while (!counter.compareAndSet(1, 2)) {
            counter.compareAndSet(0, 0);
        }
    }

    static void await(AtomicBoolean flag) {
        while (!flag.get()) {
            garbage = null;
        }
    }

    static void hold(CountDownLatch entered, CountDownLatch released) throws InterruptedException {
        Wrapper wrapper = new Wrapper();
        wrapper.link = handedOver;
        handedOver = null;
        entered.countDown();
        released.await();
        wrapper.link.next = null;
    }

    static void walkWhatAnotherHolds() throws InterruptedException {
        CountDownLatch entered = new CountDownLatch(1);
        CountDownLatch released = new CountDownLatch(1);
        Link[] slot = new Link[1];
        Thread holder = daemon(() -> {
            // The calls before the last get the method compiled.
            for (int call = 0; call < 30_000; call++) {
                handedOver = new Link();
                hold(new CountDownLatch(0), new CountDownLatch(0));
            }
            slot[0] = handedOver = new Link();
            hold(entered, released);
        });
        entered.await();
        Link link = slot[0];
        slot[0] = null;
        scene("held by another", () -> walk(link));
        released.countDown();
        holder.join();
    }

    interface Task {
        void run() throws InterruptedException;
    }

    static Thread daemon(Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }, "background");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void scene(String name, Runnable hang) {
        try {
            hang.run();
            System.out.println(name + " ended by itself");
        } catch (Error thrown) {
            if (thrown.getClass() != Error.class) {
                throw thrown;
            }
            // Before JDK 14, the way in which attach throws also interrupts the thread.
            Thread.interrupted();
            System.out.println(name + ": " + thrown.getMessage().split(" ")[1]);
        }
    }

    @SuppressWarnings("unchecked")
    static List<Reference<?>> runPlugin(boolean unloadsClasses) throws Exception {
        List<Reference<?>> doomed = new ArrayList<>();
        Class<?> type = new PluginLoader().define("Tour$Plugin");
        Consumer<List<Reference<?>>> plugin = (Consumer<List<Reference<?>>>) type.getConstructor().newInstance();
        Thread thread = new Thread(() -> scene("plugin", () -> plugin.accept(doomed)));
        thread.setContextClassLoader(type.getClassLoader());
        thread.start();
        thread.join();
        doomed.add(new WeakReference<>(thread));
        if (unloadsClasses) {
            doomed.add(new WeakReference<>(type));
        }
        return doomed;
    }

    public static void main(String[] args) throws Exception {
        scene("ring", () -> walk(new Link()));
        scene("lambda", () -> walkBy(new Link(), link -> link.next));
        scene("mixed", () -> mixed(0x1234_5678_9abcL, -0.5, -0.25f, -7));
        scene("text", () -> text("a\u20acb"));
        scene("swap", () -> swap(new AtomicInteger()));

        Link shared = new Link();
        AtomicBoolean flag = new AtomicBoolean();
        daemon(() -> {
            while (shared.next != null && !flag.get()) {
                garbage = new byte[1 << 17];
                Thread.sleep(2);
            }
        });
        scene("private", () -> walk(new Link()));
        scene("shared", () -> walk(shared));
        scene("flag", () -> await(flag));
        walkWhatAnotherHolds();

        List<Reference<?>> doomed = runPlugin(Boolean.parseBoolean(args[0]));
        while (doomed.stream().anyMatch(reference -> reference.get() != null)) {
            System.gc();
            Thread.sleep(50);
        }
        System.out.println("freed " + doomed.size());
    }
}
