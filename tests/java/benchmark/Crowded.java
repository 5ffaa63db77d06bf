// ends: no
// Arguments: a number of parked threads, and whether the main thread then works or sleeps.
import java.util.concurrent.locks.LockSupport;

public class Crowded {
    static volatile long sum;

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            new Thread(() -> {
                while (true) LockSupport.park();
            }).start();
        }
        System.out.println("ready");
        while (args[1].equals("works")) sum += System.nanoTime();
        Thread.sleep(Long.MAX_VALUE);
    }
}
