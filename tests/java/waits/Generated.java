// ends: yes

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/**
 * Runs small random programs side by side, and prints their fate. Its arguments are the first seed, the number of
 * programs, and the milliseconds after which the late wakers begin.
 *
 * <p>A thread takes a new name for each wait, and prints that name when the wait is over. So a name that is both
 * printed and called `deadlock` is a false proof. The JVM ends when its input does, or is killed if it has no guard.
 */
public class Generated {
    static final Map<Integer, Step> REGISTRY = new ConcurrentHashMap<>();
    static int lateMillis;

    interface Step {
        void run() throws Exception;
    }

    /** The two sides of one synchroniser. */
    static class Gate {
        final Step pass;
        final Step open;

        Gate(Step pass, Step open) {
            this.pass = pass;
            this.open = open;
        }
    }

    public static void main(String[] args) throws Exception {
        int first = Integer.parseInt(args[0]), count = Integer.parseInt(args[1]);
        lateMillis = Integer.parseInt(args[2]);
        Random random = new Random(first * 7919L);
        random.nextInt();
        // A virtual thread keeps the heap from being walked for all the others, so only some JVMs have any.
        boolean hasVirtual = Runtime.version().feature() >= 21 && random.nextInt(3) == 0;
        for (int seed = first; seed < first + count; seed++) {
            new Program(seed, hasVirtual).start();
        }
        System.out.println("started");
        // Alone, a program may come to a complete standstill, which a reader of the input would prevent.
        if (count > 1) {
            System.in.read();
            Runtime.getRuntime().halt(0);
        }
    }

    static class Program {
        final int seed;
        final boolean hasVirtual;
        final Random random;
        final List<Queue<Step>> scripts = new ArrayList<>();
        int waits;

        Program(int seed, boolean hasVirtual) {
            this.seed = seed;
            this.hasVirtual = hasVirtual;
            random = new Random(seed * 104_729L);
            random.nextInt();
        }

        void start() throws Exception {
            for (int count = 1 + random.nextInt(3); count > 0; count--) {
                scripts.add(new ArrayDeque<>());
            }
            for (int count = 1 + random.nextInt(2); count > 0; count--) {
                switch (random.nextInt(8)) {
                    case 0: case 1: addLocks(); break;
                    case 2: addPool(); break;
                    default: addGate();
                }
            }
            Thread previous = null;
            for (Queue<Step> script : scripts) {
                Thread joined = previous;
                if (joined != null && random.nextInt(4) == 0) {
                    script.add(named(joined::join));
                }
                previous = startThread(() -> {
                    for (Step step = script.poll(); step != null; step = script.poll()) {
                        step.run();
                    }
                });
            }
        }

        void addGate() throws Exception {
            Gate gate = gate();
            anyScript().add(named(gate.pass));
            if (random.nextInt(4) == 0) {
                anyScript().add(named(gate.pass));
            }
            Step open = gate.open;
            long delay = delay();
            switch (random.nextInt(13)) {
                case 0: case 1: break;
                case 2: case 3: anyScript().add(open); break;
                case 4: anyScript().add(after(delay, open)); break;
                case 5: startThread(after(delay, open)); break;
                case 6: openByTimer(delay, open); break;
                case 7: openByWeakReference(delay, gate, anyScript()); break;
                case 8: openByCleaner(delay, open); break;
                case 9: openByRegistry(delay, open, 16 * seed + waits); break;
                case 10: openByThreadLocal(delay, open); break;
                case 11: openByIdlePool(delay, open); break;
                default: CompletableFuture.runAsync(quietly(open), CompletableFuture.delayedExecutor(delay, TimeUnit.MILLISECONDS, Runnable::run));
            }
        }

        Gate gate() {
            switch (random.nextInt(15)) {
                case 0: {
                    CountDownLatch latch = new CountDownLatch(1);
                    return new Gate(latch::await, latch::countDown);
                }
                case 1: {
                    Semaphore semaphore = new Semaphore(random.nextInt(2), random.nextBoolean());
                    return new Gate(() -> semaphore.acquire(2), () -> semaphore.release(2));
                }
                case 2: {
                    CompletableFuture<String> future = new CompletableFuture<>();
                    return new Gate(random.nextBoolean() ? future::join : future.thenApply(String::length)::get, () -> future.complete("x"));
                }
                case 3: {
                    FutureTask<Integer> task = new FutureTask<>(() -> 1);
                    return new Gate(task::get, task::run);
                }
                case 4: {
                    ForkJoinTask<?> task = ForkJoinTask.adapt(() -> {});
                    return new Gate(task::join, task::invoke);
                }
                case 5: return of(new ArrayBlockingQueue<>(2, random.nextBoolean()));
                case 6: return of(random.nextBoolean() ? new LinkedBlockingQueue<>() : new PriorityBlockingQueue<>());
                case 7: return of(random.nextBoolean() ? new SynchronousQueue<>(random.nextBoolean()) : new LinkedTransferQueue<>());
                case 8: {
                    Phaser phaser = new Phaser(1);
                    return new Gate(() -> phaser.awaitAdvance(0), phaser::arrive);
                }
                case 9: {
                    Exchanger<String> exchanger = new Exchanger<>();
                    return new Gate(() -> exchanger.exchange("a"), () -> exchanger.exchange("b", 50, TimeUnit.MILLISECONDS));
                }
                case 10: {
                    CyclicBarrier barrier = new CyclicBarrier(2);
                    return new Gate(barrier::await, () -> barrier.await(50, TimeUnit.MILLISECONDS));
                }
                case 11: {
                    StampedLock lock = new StampedLock();
                    long stamp = lock.writeLock();
                    return new Gate(random.nextBoolean() ? lock::readLock : lock::writeLock, () -> lock.unlockWrite(stamp));
                }
                case 12: return ofCondition(new ReentrantLock(), random.nextInt(3) == 0 ? delay() : 0);
                case 13: return ofPark();
                default: return ofMonitor(new Object(), random.nextInt(3) == 0 ? delay() : 0);
            }
        }

        /** Two locks, which the scripts take in any order. One may be held for long, or never be let go. */
        void addLocks() {
            Object[] locks = {anyLock(), anyLock()};
            for (Queue<Step> script : scripts) {
                int first = random.nextInt(2);
                Step inside = after(random.nextInt(3) == 0 ? delay() : 0, () -> {});
                script.add(holding(locks[first], after(40, holding(locks[random.nextInt(4) == 0 ? first : 1 - first], inside))));
            }
        }

        Object anyLock() {
            int kind = random.nextInt(3);
            return kind == 0 ? new Object() : kind == 1 ? new ReentrantLock(random.nextBoolean()) : new ReentrantReadWriteLock();
        }

        Step holding(Object target, Step inside) {
            String name = nextName();
            Lock lock = target instanceof ReadWriteLock
                    ? (random.nextBoolean() ? ((ReadWriteLock) target).readLock() : ((ReadWriteLock) target).writeLock())
                    : target instanceof Lock ? (Lock) target : null;
            long limit = random.nextInt(5) == 0 ? delay() : 0;
            boolean forgets = random.nextInt(6) == 0;
            return () -> {
                Thread.currentThread().setName(name);
                if (lock == null) {
                    synchronized (target) {
                        woke();
                        inside.run();
                    }
                    return;
                }
                boolean hasIt = limit == 0 || lock.tryLock(limit, TimeUnit.MILLISECONDS);
                if (limit == 0) {
                    lock.lock();
                }
                woke();
                inside.run();
                if (hasIt && !forgets) {
                    lock.unlock();
                }
            };
        }

        /** A task waits for another in its own pool, which may have room for that, now or later. */
        void addPool() throws Exception {
            int core = 1 + random.nextInt(2), most = core + random.nextInt(2);
            BlockingQueue<Runnable> queue = random.nextBoolean() ? new LinkedBlockingQueue<>() : new ArrayBlockingQueue<>(core);
            ThreadPoolExecutor pool = new ThreadPoolExecutor(core, most, 1, TimeUnit.SECONDS, queue, new ThreadPoolExecutor.DiscardPolicy());
            for (int count = 1 + random.nextInt(core); count > 0; count--) {
                pool.execute(quietly(after(40, named(() -> pool.submit(() -> 1).get()))));
            }
            switch (random.nextInt(3)) {
                case 0: startThread(after(delay(), () -> pool.execute(() -> {}))); break;
                case 1: startThread(after(delay(), () -> queue.take().run())); break;
                default:
            }
        }

        Thread startThread(Step body) throws Exception {
            if (hasVirtual && random.nextBoolean()) {
                return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, quietly(body));
            }
            Thread thread = new Thread(quietly(body), "between waits");
            thread.start();
            return thread;
        }

        void openByWeakReference(long delay, Gate gate, Queue<Step> keeper) throws Exception {
            keeper.add(() -> gate.hashCode());
            WeakReference<Gate> reference = new WeakReference<>(gate);
            startThread(after(delay, () -> reference.get().open.run()));
        }

        void openByCleaner(long delay, Step open) throws Exception {
            Object[] garbage = {new Object()};
            Cleaner.create().register(garbage[0], quietly(open));
            startThread(after(delay, () -> {
                garbage[0] = null;
                System.gc();
            }));
        }

        void openByRegistry(long delay, Step open, int key) throws Exception {
            REGISTRY.put(key, open);
            startThread(after(delay, () -> REGISTRY.remove(key).run()));
        }

        void openByThreadLocal(long delay, Step open) throws Exception {
            InheritableThreadLocal<Step> local = new InheritableThreadLocal<>();
            local.set(open);
            startThread(after(delay, () -> local.get().run()));
            local.remove();
        }

        /** Only the worker of a pool has the means, and it is idle until it is given a task. */
        void openByIdlePool(long delay, Step open) throws Exception {
            ExecutorService pool = Executors.newFixedThreadPool(1);
            ThreadLocal<Step> local = new ThreadLocal<>();
            pool.submit(() -> local.set(open)).get();
            startThread(after(delay, () -> pool.execute(quietly(() -> local.get().run()))));
        }

        /** Some wakers come just while the first check is made. */
        long delay() {
            return lateMillis / 3 + random.nextInt(lateMillis);
        }

        Queue<Step> anyScript() {
            return scripts.get(random.nextInt(scripts.size()));
        }

        String nextName() {
            return "wait " + seed + "." + waits++;
        }

        Step named(Step wait) {
            return Generated.named(nextName(), wait);
        }
    }

    static Gate of(BlockingQueue<String> queue) {
        return new Gate(queue::take, () -> queue.offer("x"));
    }

    /** The lock is kept for a while after the signal, by a thread that has lost the condition. */
    static Gate ofCondition(Lock lock, long kept) {
        Condition[] condition = {lock.newCondition()};
        Condition awaited = condition[0];
        Step pass = () -> {
            lock.lock();
            awaited.await();
            lock.unlock();
        };
        return new Gate(pass, () -> {
            lock.lock();
            condition[0].signalAll();
            condition[0] = null;
            Thread.sleep(kept);
            lock.unlock();
        });
    }

    static Gate ofMonitor(Object monitor, long kept) {
        Step pass = () -> {
            synchronized (monitor) {
                monitor.wait();
            }
        };
        return new Gate(pass, () -> {
            synchronized (monitor) {
                monitor.notifyAll();
                Thread.sleep(kept);
            }
        });
    }

    static Gate ofPark() {
        Queue<Thread> parked = new ConcurrentLinkedQueue<>();
        Step pass = () -> {
            parked.add(Thread.currentThread());
            LockSupport.park(new Object());
        };
        return new Gate(pass, () -> parked.forEach(LockSupport::unpark));
    }

    static void openByTimer(long delay, Step open) {
        new Timer(true).schedule(new TimerTask() {
            @Override
            public void run() {
                quietly(open).run();
            }
        }, delay);
    }

    static Step named(String name, Step wait) {
        return () -> {
            Thread.currentThread().setName(name);
            try {
                wait.run();
            } finally {
                woke();
            }
        };
    }

    static void woke() {
        String name = Thread.currentThread().getName();
        Thread.currentThread().setName("between waits");
        System.out.println(name);
    }

    static Step after(long millis, Step step) {
        return () -> {
            Thread.sleep(millis);
            step.run();
        };
    }

    /** A timeout, a broken barrier or a cleared reference is just one more fate. */
    static Runnable quietly(Step step) {
        return () -> {
            try {
                step.run();
            } catch (Exception e) {
                return;
            }
        };
    }
}
