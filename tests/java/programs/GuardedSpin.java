// verdict: infinite
// loop: GuardedSpin.spin
// ends: no
// Spins under a monitor and a finally block, and prints what is left of them once an Error gets it out.
public class GuardedSpin {
    static void spin(Object lock, int step) {
        synchronized (lock) {
            for (int position = 0; position < 10; position += step) {
                step *= 2;
            }
        }
    }

    public static void main(String[] args) {
        Object lock = new Object();
        try {
            try {
                spin(lock, 0);
            } finally {
                System.out.println("finally ran");
            }
        } catch (Error error) {
            System.out.println("holds the monitor: " + Thread.holdsLock(lock));
            System.out.println("message: " + error.getMessage());
        }
    }
}
