// verdict: unknown
// loop: AwaitsThreadDeath.spin
// ends: no
// The loop is written to be ended by Thread.stop, so no proof may assume that nobody calls that.
public class AwaitsThreadDeath {
    @SuppressWarnings("removal")
    static void spin() {
        try {
            for (int n = 0; ; n ^= 1) { }
        } catch (ThreadDeath stopped) {
            System.out.println("stopped");
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread worker = new Thread(AwaitsThreadDeath::spin);
        worker.start();
        worker.join();
    }
}
