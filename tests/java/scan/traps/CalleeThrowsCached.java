// loop: CalleeThrowsCached.run
// ends: yes
// The scanned callee throws a preallocated exception after 1,000 laps.
public class CalleeThrowsCached {
    static final RuntimeException DONE = new RuntimeException();
    static int fuel = 1000;

    static void step() { if (--fuel == 0) throw DONE; }

    static void run() { while (true) step(); }

    public static void main(String[] args) {
        try { run(); } catch (RuntimeException e) { if (e != DONE) throw e; }
    }
}
