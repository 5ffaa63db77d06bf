// verdict: infinite
// loop: BlockedBehind.spin
// ends: no
// The main thread spins while it holds a monitor that another thread wants.
public class BlockedBehind {
    static final Object LOCK = new Object();

    static void spin(int value) {
        while (value != 3) value ^= 1;
    }

    static void enter() {
        synchronized (LOCK) {
            System.out.println("entered");
        }
    }

    public static void main(String[] args) {
        synchronized (LOCK) {
            Thread waiter = new Thread(BlockedBehind::enter, "waiter");
            waiter.start();
            while (waiter.getState() != Thread.State.BLOCKED) Thread.yield();
            spin(0);
        }
    }
}
