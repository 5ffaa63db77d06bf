// verdict: waiting|stuck
// loop: StoppedByShutdownHook.main
// ends: no
// The thread is alone, but is meant to run until a shutdown hook tells it to stop.
public class StoppedByShutdownHook {
    enum State { RUNNING, STOPPING }

    static volatile State state = State.RUNNING;

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> state = State.STOPPING));
        while (state == State.RUNNING) { }
    }
}
