// verdict: blocked
// thread: main
// ends: late
// The program expects a signal, so no proof may assume that none comes.
import java.util.concurrent.CountDownLatch;

public class AwaitsSignal {
    public static void main(String[] args) throws Exception {
        CountDownLatch reload = new CountDownLatch(1);
        sun.misc.Signal.handle(new sun.misc.Signal("USR1"), signal -> reload.countDown());
        reload.await();
    }
}
