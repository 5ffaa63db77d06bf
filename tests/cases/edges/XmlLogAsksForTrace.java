// verdict: finite|unknown
// loop: XmlLogAsksForTrace.spin
// ends: yes
// XMLFormatter calls getStackTrace, which this exception overrides.
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import java.util.logging.XMLFormatter;

public class XmlLogAsksForTrace {
    static class Failure extends Exception {
        private static final long serialVersionUID = 1;
        int reports;
        @Override public StackTraceElement[] getStackTrace() {
            reports++;
            return new StackTraceElement[0];
        }
    }

    static void spin(Logger log, Failure failure) {
        while (failure.reports < 800_000) log.log(Level.WARNING, "again", failure);
    }

    public static void main(String[] args) throws IOException {
        Logger log = Logger.getAnonymousLogger();
        log.setUseParentHandlers(false);
        log.addHandler(new StreamHandler(new FileOutputStream("/dev/null"), new XMLFormatter()));
        spin(log, new Failure());
    }
}
