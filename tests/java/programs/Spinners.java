// ends: yes
// Each argument, written LOOP=THREAD, starts a daemon thread in one of the loops below. When standard input closes,
// the program lets every thread spin for one more second of CPU time, which leaves room for further checks, and ends.
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;

public class Spinners {
    private static final long ENCORE_NANOS = 1_000_000_000L;

    private static volatile boolean released;

    static final class Link {
        Link next = this;
    }

    static void ring() {
        Link link = new Link();
        while (link != null) {
            link = link.next;
        }
    }

    static void toggle() {
        int side = 0;
        while (side < 2) {
            side = 1 - side;
        }
    }

    static void await() {
        while (!released) {
            Thread.onSpinWait();
        }
    }

    static Thread spinner(String loop, String name) {
        Runnable body = switch (loop) {
            case "ring" -> Spinners::ring;
            case "toggle" -> Spinners::toggle;
            case "await" -> Spinners::await;
            default -> throw new IllegalArgumentException(loop);
        };
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        return thread;
    }

    // Thread.threadId(), which replaces getId(), is not in JDK 17.
    @SuppressWarnings("deprecation")
    static void awaitEncore(Thread thread) throws InterruptedException {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long goal = threads.getThreadCpuTime(thread.getId()) + ENCORE_NANOS;
        do {
            thread.join(20);
            if (!thread.isAlive()) {
                throw new IllegalStateException(thread.getName() + " left its loop");
            }
        } while (threads.getThreadCpuTime(thread.getId()) < goal);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        List<Thread> spinners = new ArrayList<>();
        for (String argument : args) {
            String[] parts = argument.split("=", 2);
            spinners.add(spinner(parts[0], parts[1]));
        }
        spinners.forEach(Thread::start);
        System.in.readAllBytes();
        for (Thread spinner : spinners) {
            awaitEncore(spinner);
        }
        released = true;
        System.out.println("ended normally");
    }
}
