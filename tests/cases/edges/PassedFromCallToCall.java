// verdict: waiting|stuck
// loop: PassedFromCallToCall.spin
// ends: yes
// flags: -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,PassedFromCallToCall::same
// A running thread keeps the job mostly as a result on its way back, which is in no frame.
import java.util.concurrent.atomic.AtomicReference;

public class PassedFromCallToCall {
    static class Job { volatile boolean done; }
    static final AtomicReference<Job> NEXT = new AtomicReference<>();

    static Job same(Job job) { return job; }

    static void juggle() {
        long end = System.nanoTime() + 3_000_000_000L;
        Job job = NEXT.getAndSet(null);
        while (System.nanoTime() < end) job = same(same(same(same(same(same(same(same(job))))))));
        job.done = true;
    }

    static void spin(Job job) {
        while (!job.done) { }
    }

    public static void main(String[] args) {
        Job job = new Job();
        NEXT.set(job);
        new Thread(PassedFromCallToCall::juggle).start();
        spin(job);
    }
}
