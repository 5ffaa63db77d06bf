import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.function.BiConsumer;

/** The trials that Logback and Log4j share. Their models must hide nothing that the application has plugged in. */
final class Logging {
    static final int FAR = Effects.FAR;

    /** What the application's parts count. */
    static long calls;

    static final class TiringText {
        @Override
        public String toString() {
            return ++calls < FAR ? "fine" : "tired";
        }
    }

    static final class TiringFailure extends Exception {
        private static final long serialVersionUID = 1;

        @Override
        public String getMessage() {
            return ++calls < FAR ? "fine" : "tired";
        }
    }

    private Logging() {}

    /** Both loggers get a pattern with one place, and its parameters. The second writes to standard error. */
    static void common(BiConsumer<String, Object[]> toFile, BiConsumer<String, Object[]> toConsole)
            throws FileNotFoundException {
        Exception failure = new IllegalStateException("outer", new ArithmeticException("inner"));
        Printing.Named named = new Printing.Named();
        Effects.spin("infinite", "a file, with parameters and exceptions", lap -> {
            toFile.accept("try {}", new Object[] {lap});
            toFile.accept("try {}", new Object[] {named, failure});
            return true;
        });
        Object text = new TiringText();
        counted("toString", () -> toFile.accept("try {}", new Object[] {text}));
        Exception tiring = new IllegalStateException("outer", new TiringFailure());
        counted("the message of a cause", () -> toFile.accept("try {}", new Object[] {1, tiring}));

        PrintStream err = System.err;
        System.setErr(new PrintStream(new FileOutputStream("/dev/null")));
        Effects.spin("infinite", "the console", lap -> {
            toConsole.accept("try {}", new Object[] {lap});
            return true;
        });
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setErr(new PrintStream(printed));
        Effects.spin(Trials.UNPROVED, "exit on what the console got", lap -> {
            toConsole.accept("try {}", new Object[] {1});
            return printed.size() < FAR;
        });
        System.setErr(err);
    }

    /** Logging counts in {@link #calls}, which ends the loop. */
    static void counted(String part, Runnable log) {
        long before = calls;
        log.run();
        if (calls == before) {
            throw new IllegalStateException(part + " is not called");
        }
        Effects.spin(Trials.UNPROVED, "exit by " + part, lap -> {
            log.run();
            return calls < FAR;
        });
    }
}
