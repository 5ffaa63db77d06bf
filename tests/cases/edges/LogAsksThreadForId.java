// verdict: finite|unknown
// loop: LogAsksThreadForId.run
// ends: yes
// Until JDK 18 a LogRecord calls getId, which this thread overrides. On a later JDK it is the count of laps that ends it.
import java.util.logging.Level;
import java.util.logging.LogRecord;

public class LogAsksThreadForId extends Thread {
    long calls;

    @Override @SuppressWarnings("deprecation") public long getId() {
        calls++;
        return 1;
    }

    @Override public void run() {
        int step = Runtime.version().feature() > 18 ? 1 : 0;
        while ((calls += step) < 40_000_000) new LogRecord(Level.INFO, "again");
    }

    public static void main(String[] args) {
        new LogAsksThreadForId().start();
    }
}
