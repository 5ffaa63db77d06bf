// ends: no
// java: 8
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import java.util.stream.IntStream;

/** Threads that wait. The argument names the method to run, and a second one adds a timer, which can always run. */
public class Waits {
    interface Step {
        void run() throws Exception;
    }

    public static void main(String[] args) throws Throwable {
        if (args.length > 1) {
            new Timer("heartbeat", true).schedule(new TimerTask() {
                @Override
                public void run() {}
            }, 0, 100);
        }
        Waits.class.getDeclaredMethod(args[0]).invoke(null);
    }

    static Thread start(String name, Step step) {
        Thread thread = new Thread(unchecked(step), name);
        thread.start();
        return thread;
    }

    static Runnable unchecked(Step step) {
        return () -> {
            try {
                step.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
    }

    /** One thread for each kind of wait, on an object that only it has. */
    static void everyKind() {
        start("latch", () -> new CountDownLatch(2).await());
        start("semaphore", () -> new Semaphore(1).acquire(2));
        start("future", () -> new CompletableFuture<>().get());
        start("task", () -> new FutureTask<>(() -> 1).get());
        start("fork", () -> ForkJoinTask.adapt(() -> {}).join());
        start("array queue", () -> new ArrayBlockingQueue<>(1).take());
        start("full queue", () -> {
            BlockingQueue<Integer> queue = new LinkedBlockingQueue<>(1);
            queue.put(1);
            queue.put(2);
        });
        start("deque", () -> new LinkedBlockingDeque<>().takeLast());
        start("delays", () -> new DelayQueue<>().take());
        start("handover", () -> new SynchronousQueue<>().put(1));
        start("transfer", () -> new LinkedTransferQueue<>().transfer(1));
        start("barrier", () -> new CyclicBarrier(2).await());
        start("phaser", () -> new Phaser(2).arriveAndAwaitAdvance());
        start("exchanger", () -> new Exchanger<>().exchange(1));
        start("stamped", () -> {
            StampedLock lock = new StampedLock();
            lock.writeLock();
            lock.readLock();
        });
        start("monitor", () -> {
            Object monitor = new Object();
            synchronized (monitor) {
                monitor.wait();
            }
        });
    }

    static void crossedLatches() {
        CountDownLatch left = new CountDownLatch(1), right = new CountDownLatch(1);
        start("left", () -> {
            left.await();
            right.countDown();
        });
        start("right", () -> {
            right.await();
            left.countDown();
        });
    }

    static void monitorCycle() throws Exception {
        Object first = new Object(), second = new Object();
        CyclicBarrier both = new CyclicBarrier(2);
        start("<b>other</b>", () -> nest(second, first, both));
        start("late", () -> {
            Thread.sleep(100);
            nest(first, first, new CyclicBarrier(1));
        });
        nest(first, second, both);
    }

    static void virtualMonitorCycle() throws Exception {
        Object first = new Object(), second = new Object();
        CyclicBarrier both = new CyclicBarrier(2);
        ExecutorService pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        pool.execute(unchecked(() -> nest(second, first, both)));
        pool.execute(unchecked(() -> nest(first, second, both)));
        System.in.read();
    }

    static void nest(Object outer, Object inner, CyclicBarrier both) throws Exception {
        synchronized (outer) {
            both.await();
            synchronized (inner) {
                System.out.println("entered");
            }
        }
    }

    /** The second reader could share the lock with the first, were the writer not ahead of it. */
    static void readerBehindWriter() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        lock.readLock().lock();
        start("writer", () -> lock.writeLock().lock());
        while (!lock.hasQueuedThreads()) {
            Thread.sleep(10);
        }
        start("reader", () -> lock.readLock().lock()).join();
    }

    static void hookNeedsLock() {
        Object lock = new Object();
        Runtime.getRuntime().addShutdownHook(new Thread(unchecked(() -> nest(lock, lock, new CyclicBarrier(1))), "hook"));
        synchronized (lock) {
            System.exit(1);
        }
    }

    static class Squares {
        static int sum;

        static {
            Thread helper = start("helper", () -> System.out.println(IntStream.range(0, 9).map(n -> n * n).sum()));
            try {
                helper.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void lambdaInInitialiser() {
        System.out.println(Squares.sum);
    }

    static void childAwaitsInput() throws Exception {
        System.out.println(new ProcessBuilder("sh", "-c", "cat; true").start().getInputStream().read());
    }

    static void behindEndlessLoop() throws Exception {
        Object lock = new Object();
        start("spinner", () -> {
            synchronized (lock) {
                spin();
            }
        });
        Thread.sleep(200);
        nest(lock, lock, new CyclicBarrier(1));
    }

    static void spin() {
        for (int number = 1; number != 0; ) {
            number = number * 3 | 1;
        }
    }

    static void loopThatUnlocks() {
        Object lock = new Object();
        while (true) {
            synchronized (lock) {
                continue;
            }
        }
    }

    static final BlockingQueue<Connection> CONNECTIONS = new LinkedBlockingQueue<>();

    static void exhaustedPool() {
        CyclicBarrier both = new CyclicBarrier(2);
        for (String customer : new String[] {"carol", "carol"}) {
            CONNECTIONS.add((Connection) Proxy.newProxyInstance(
                    Waits.class.getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> null));
            start("request", () -> transfer(customer, 250, both));
        }
    }

    static void transfer(String customer, int cents, CyclicBarrier both) throws Exception {
        try (Connection outer = getConnection()) {
            both.await();
            getConnection().nativeSQL(customer + cents + outer);
        }
    }

    static Connection getConnection() throws InterruptedException {
        return CONNECTIONS.poll(3, TimeUnit.HOURS);
    }

    static void lostReply() {
        ask("secret-order", 7341);
    }

    static void ask(String order, int amount) {
        System.out.println(new CompletableFuture<String>().join() + order + amount);
    }

    static void silentPeer() throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
        client.setSoTimeout(300_000);
        System.out.println(client.getInputStream().read() + " " + server);
    }

    /** Each thread that is thrown out says so, and then both locks must still work. */
    static void survivesThrow() throws Exception {
        Lock first = new ReentrantLock(), second = new ReentrantLock();
        CyclicBarrier both = new CyclicBarrier(2);
        Thread other = start("other", () -> reportError(() -> nestLocks(second, first, both)));
        reportError(() -> nestLocks(first, second, both));
        other.join();
        for (Lock lock : new Lock[] {first, second}) {
            lock.lock();
            Thread later = start("later", () -> nestLocks(lock, lock, new CyclicBarrier(1)));
            Thread.sleep(30);
            lock.unlock();
            later.join();
        }
        reportError(() -> new Semaphore(0).acquire());
    }

    static void nestLocks(Lock outer, Lock inner, CyclicBarrier both) throws Exception {
        outer.lock();
        try {
            both.await();
            inner.lock();
            inner.unlock();
        } finally {
            outer.unlock();
        }
    }

    static void reportError(Step step) throws Exception {
        try {
            step.run();
        } catch (Error error) {
            System.out.println(error.getMessage().split("\\s+")[1] + (Thread.interrupted() ? " and interrupted" : ""));
        }
    }

    static void parkedMain() throws Exception {
        new CountDownLatch(1).await();
    }

    /** Idle workers, consumers and an acceptor, while main waits for the end. */
    static void idleServer() throws Exception {
        ((ThreadPoolExecutor) Executors.newFixedThreadPool(2_000)).prestartAllCoreThreads();
        BlockingQueue<Runnable> work = new LinkedBlockingQueue<>();
        start("consumer", () -> {
            while (true) {
                work.take().run();
            }
        });
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        start("acceptor", () -> server.accept().close());
        start("clock", () -> {
            Thread.sleep(4_000);
            System.out.println("idle for long");
            System.in.read();
            System.exit(0);
        });
        new CountDownLatch(1).await();
    }
}
