// verdict: waiting|stuck
// loop: ResultOfSlowConstructor.spin
// ends: yes
// flags: -Xbatch -XX:-TieredCompilation -Dsun.reflect.inflationThreshold=99999999 -Djdk.reflect.useNativeAccessorOnly=true
// The job is in an object that reflection is making. The compiled constructor no longer needs it, but the JVM returns it.
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

public class ResultOfSlowConstructor {
    static class Job { volatile boolean done; }
    static final AtomicReference<Job> NEXT = new AtomicReference<>();
    static volatile long delay;

    static class Worker {
        Job job = NEXT.getAndSet(null);

        Worker() { LockSupport.parkNanos(delay); }
    }

    static void work() {
        try {
            Worker.class.getDeclaredConstructor().newInstance().job.done = true;
        } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
    }

    static void spin(Job job) {
        while (!job.done) { }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            delay = i % 100 == 0 ? 1 : 0;
            NEXT.set(new Job());
            work();
        }
        Job job = new Job();
        NEXT.set(job);
        delay = 3_000_000_000L;
        new Thread(ResultOfSlowConstructor::work).start();
        spin(job);
    }
}
