// loop: PoolInterruptsSleeper.spin
// ends: yes
// The loop lets an InterruptedException out, and shutdownNow brings one.
import java.util.concurrent.*;

public class PoolInterruptsSleeper {
    static Object spin() throws InterruptedException { while (true) Thread.sleep(1); }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.submit(PoolInterruptsSleeper::spin);
        Thread.sleep(50);
        pool.shutdownNow();
    }
}
