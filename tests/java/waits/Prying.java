// ends: yes
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/**
 * A late waker that gets at what a heap walk leaves out. The argument names its class, which is the only one of them that
 * is loaded. It acts once the input ends.
 */
public class Prying {
    public static void main(String[] args) throws Exception {
        ((Callable<?>) Class.forName("Prying$" + args[0]).getDeclaredConstructor().newInstance()).call();
        System.out.println("woken");
        System.exit(0);
    }

    static void later(Runnable waker) {
        new Thread(new FutureTask<>(() -> {
            System.in.read();
            waker.run();
            return null;
        })).start();
    }

    static class Blocker implements Callable<Object> {
        @Override
        public Object call() throws Exception {
            Thread main = Thread.currentThread();
            later(() -> ((Runnable) LockSupport.getBlocker(main)).run());
            return new FutureTask<>(() -> 1).get();
        }
    }

    static class Resizing implements Callable<Object> {
        @Override
        public Object call() throws Exception {
            ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);
            later(() -> {
                pool.setMaximumPoolSize(2);
                pool.setCorePoolSize(2);
            });
            return pool.submit(() -> pool.submit(() -> 1).get()).get();
        }
    }

    /** It finds the thread in the JVM's list, and runs its task once more. */
    static class Listing implements Callable<Object> {
        @Override
        public Object call() throws Exception {
            later(() -> Thread.getAllStackTraces().keySet().stream().filter(it -> it.getName().equals("twin")).forEach(Thread::run));
            CountDownLatch done = new CountDownLatch(1);
            startTwin(new CyclicBarrier(2), done);
            done.await();
            return null;
        }

        static void startTwin(CyclicBarrier pair, CountDownLatch done) {
            new Thread(() -> {
                try {
                    pair.await();
                    done.countDown();
                } catch (InterruptedException | BrokenBarrierException e) {
                    throw new IllegalStateException(e);
                }
            }, "twin").start();
        }
    }
}
