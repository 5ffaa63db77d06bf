// ends: yes
// Each argument starts a daemon thread of that name, as a service has them. The program ends with its standard input.
import java.io.IOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;

public class Service {
    static final BlockingQueue<Long> JOBS = new ArrayBlockingQueue<>(16);
    static boolean isRunning = true;
    static volatile boolean isDone;
    static volatile long sum;

    static long hash(long seed) {
        for (int i = 0; i < 100_000; i++) seed = seed * 31 + (seed >>> 7);
        return seed;
    }

    static Void worker() {
        for (long item = 0; !isDone; item++) sum = hash(item);
        return null;
    }

    static Void buffers() {
        for (int item = 0; !isDone; item++) {
            byte[] buffer = new byte[1 << 20];
            buffer[item & 1023] = 1;
            sum += buffer[item * 31 & 7];
        }
        return null;
    }

    static Void heartbeat() throws InterruptedException {
        while (true) Thread.sleep(50);
    }

    static Void poller() throws InterruptedException {
        while (isRunning) Thread.sleep(50);
        return null;
    }

    static Void producer() throws InterruptedException {
        for (long job = 0; ; job++) JOBS.put(job);
    }

    static Void consumer() throws InterruptedException {
        while (true) {
            long hash = JOBS.take();
            for (int i = 0; i < 200_000; i++) hash = hash * 31 + (hash >>> 7);
            sum += hash;
        }
    }

    static Void retry() throws InterruptedException {
        for (int attempts = 0; attempts < 3; ) Thread.sleep(200);
        return null;
    }

    /** Its interrupt makes each wait throw at once. */
    static Void interrupted() {
        Thread.currentThread().interrupt();
        BlockingQueue<Long> nothing = new ArrayBlockingQueue<>(1);
        while (true) {
            try {
                nothing.take();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    static Void loader() {
        while (true) {
            try {
                ClassLoader.getSystemClassLoader().loadClass("Missing");
                return null;
            } catch (ClassNotFoundException e) {
                sum++;
            }
        }
    }

    static long ways(int n) {
        return isDone || n < 2 ? 1 : ways(n - 1) + ways(n - 2);
    }

    static void toggle() {
        for (int side = 0; side < 2; ) side = 1 - side;
    }

    /** One thread serves a slow request, and then one that hangs. */
    static Void pool() throws InterruptedException {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.submit(() -> ways(90));
        Thread.sleep(4000);
        isDone = true;
        pool.submit(Service::toggle);
        return null;
    }

    /** Fills a pipe on standard error, and then hangs in another thread. */
    static Void noisy() {
        start("hung", Executors.callable(Service::toggle, null));
        while (true) System.err.println("x".repeat(999));
    }

    static void start(String name, Callable<Void> body) {
        Thread thread = new Thread(new FutureTask<>(body), name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws IOException {
        for (String name : args) {
            start(name, switch (name) {
                case "worker" -> Service::worker;
                case "loader" -> Service::loader;
                case "buffers" -> Service::buffers;
                case "heartbeat" -> Service::heartbeat;
                case "poller" -> Service::poller;
                case "producer" -> Service::producer;
                case "consumer" -> Service::consumer;
                case "retry" -> Service::retry;
                case "interrupted" -> Service::interrupted;
                case "pool" -> Service::pool;
                case "noisy" -> Service::noisy;
                default -> throw new IllegalArgumentException(name);
            });
        }
        System.out.println("ready");
        System.in.readAllBytes();
        System.exit(0);
    }
}
