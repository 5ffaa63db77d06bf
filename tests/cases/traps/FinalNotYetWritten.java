// verdict: stuck|waiting
// loop: FinalNotYetWritten.run
// ends: yes
// flags: -Xint
// The constructor starts a thread on its own object, and only later gives the final field its value.
public final class FinalNotYetWritten implements Runnable {
    final String config;

    FinalNotYetWritten() throws InterruptedException {
        new Thread(this).start();
        Thread.sleep(3_000);
        config = "ready";
    }

    @Override
    public void run() {
        while (config == null) Thread.yield();
    }

    public static void main(String[] args) throws InterruptedException {
        new FinalNotYetWritten();
    }
}
