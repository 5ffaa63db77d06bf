// verdict: waiting|stuck
// loop: StoppedByShutdownHook.main
// ends: no
// The thread is alone, but is meant to run until a shutdown hook tells it to stop.
public class StoppedByShutdownHook {
    static volatile boolean isRunning = true;

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> isRunning = false));
        while (isRunning) { }
    }
}
