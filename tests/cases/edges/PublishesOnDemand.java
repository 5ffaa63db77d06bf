// verdict: waiting|stuck
// loop: Worker.spin
// ends: yes
// On a path that it has not yet taken, the loop hands out a handle that leads to the state that it polls.
public class PublishesOnDemand {
    static volatile boolean isWanted;
    static volatile Handle offered;

    static class Job {
        volatile boolean isCancelled;
    }

    static class Handle {
        Job job;
    }

    static class Session {
        Handle handle = new Handle();
    }

    static class Worker {
        Job job = new Job();
        Session session = new Session();

        void spin() {
            while (!job.isCancelled) {
                if (isWanted) offered = session.handle;
            }
        }
    }

    public static void main(String[] args) {
        Worker worker = new Worker();
        worker.session.handle.job = worker.job;
        new Thread(() -> {
            try {
                Thread.sleep(2_500);
                isWanted = true;
                while (offered == null) Thread.sleep(1);
                offered.job.isCancelled = true;
            } catch (InterruptedException e) { throw new AssertionError(e); }
        }).start();
        worker.spin();
    }
}
