// ends: no
// The flag is set, but compiled code read it once and for all.
public class StaleFlag {
    static boolean done;

    static void await() {
        while (!done) {}
    }

    public static void main(String[] args) throws InterruptedException {
        Thread waiter = new Thread(StaleFlag::await, "waiter");
        waiter.start();
        Thread.sleep(1500);
        done = true;
        System.out.println("ready");
    }
}
