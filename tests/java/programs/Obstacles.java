// ends: yes
// A thread walks a private ring, beside something that makes a heap walk slow: "frames" or "table".
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class Obstacles {
    static Object[] table;

    static class Link {
        Link next = this;
    }

    static void ring() {
        for (Link link = new Link(); link != null; ) link = link.next;
    }

    static void park(int depth, CountDownLatch parked) {
        if (depth > 0) park(depth - 1, parked);
        parked.countDown();
        while (true) LockSupport.park();
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args[0].equals("table")) {
            table = new Object[Integer.parseInt(args[1])];
        } else {
            CountDownLatch parked = new CountDownLatch(Integer.parseInt(args[1]));
            for (long left = parked.getCount(); left > 0; left--) new Thread(() -> park(200, parked)).start();
            parked.await();
        }
        System.out.println("ready");
        new Thread(Obstacles::ring, "ring").start();
        System.in.readAllBytes();
        System.exit(0);
    }
}
