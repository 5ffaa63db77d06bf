// verdict: waiting|stuck
// loop: JdkFinalNotYetWritten.spin
// ends: yes
// A constructor of the JDK's calls an override that lets the object out, and writes its final fields afterwards.
import java.time.format.DateTimeParseException;

public class JdkFinalNotYetWritten {
    static volatile DateTimeParseException latest;
    static volatile int laps;

    @SuppressWarnings("serial")
    static class Reported extends DateTimeParseException {
        Reported() {
            super("bad date", "2024-13", 5);
        }

        @Override
        public Throwable fillInStackTrace() {
            latest = this;
            try {
                Thread.sleep(2_500);
            } catch (InterruptedException e) { throw new AssertionError(e); }
            return this;
        }
    }

    static void spin(DateTimeParseException failure) {
        while (failure.getErrorIndex() == 0) laps++;
    }

    public static void main(String[] args) throws InterruptedException {
        new Thread(Reported::new).start();
        while (latest == null) Thread.sleep(1);
        spin(latest);
    }
}
