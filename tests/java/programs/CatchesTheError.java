// ends: no

/** Says whether being thrown out of its loop has left it interrupted. An argument interrupts it beforehand. */
public class CatchesTheError {
    static int beats;

    public static void main(String[] args) {
        if (args.length > 0) Thread.currentThread().interrupt();
        System.out.println("ready");
        try {
            spin();
        } catch (Error e) {
            System.out.println("interrupted: " + Thread.interrupted());
        }
    }

    static void spin() {
        while (true) beats++;
    }
}
