// verdict: waiting|stuck
// loop: LentThroughQueue.spin
// ends: yes
// A path that is not taken at first wraps the job in a reference, whose queue leads another thread to it.
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

public class LentThroughQueue {
    static ReferenceQueue<Object> queue = new ReferenceQueue<>();
    static volatile boolean lends;

    static class Job {
        volatile boolean done;
        Ticket ticket;
    }

    static class Ticket extends WeakReference<Object> {
        final Job job;

        Ticket(Job job) {
            super(new Object(), queue);
            this.job = job;
        }
    }

    static void spin(Job job) {
        while (!job.done) {
            if (lends) job.ticket = new Ticket(job);
        }
    }

    static void finishLater() {
        try {
            Thread.sleep(3_000);
            lends = true;
            Thread.sleep(1_000);
            lends = false;
            Reference<?> found;
            do System.gc(); while (!((found = queue.remove(1_000)) instanceof Ticket ticket) || ticket.job == null);
            ((Ticket) found).job.done = true;
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) {
        new Ticket(null);
        new Thread(LentThroughQueue::finishLater).start();
        spin(new Job());
    }
}
