import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CoderResult;
import java.util.SimpleTimeZone;
import java.util.TimeZone;
import java.util.logging.Formatter;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import java.util.logging.XMLFormatter;

/** The models of output must hide nothing that printing or logging throws or calls back. */
final class Printing {
    private static final int FAR = Effects.FAR;

    private static long calls;

    static final class Named {
        private String name = "name";

        Named at(long lap) {
            name = lap == FAR ? null : "name";
            return this;
        }

        @Override
        public String toString() {
            return name;
        }
    }

    static final class CountingCharset extends Charset {
        CountingCharset() {
            super("counting", null);
        }

        @Override
        public boolean contains(Charset other) {
            return false;
        }

        @Override
        public CharsetDecoder newDecoder() {
            return Charset.defaultCharset().newDecoder();
        }

        @Override
        public CharsetEncoder newEncoder() {
            return new CharsetEncoder(this, 1, 1) {
                @Override
                protected CoderResult encodeLoop(CharBuffer text, ByteBuffer bytes) {
                    calls++;
                    text.position(text.limit());
                    return CoderResult.UNDERFLOW;
                }
            };
        }
    }

    static final class CountingZone extends SimpleTimeZone {
        private static final long serialVersionUID = 1;

        CountingZone() {
            super(0, "UTC");
        }

        @Override
        public Object clone() {
            calls++;
            return super.clone();
        }
    }

    static final class CountingFailure extends Exception {
        private static final long serialVersionUID = 1;

        @Override
        public StackTraceElement[] getStackTrace() {
            calls++;
            return new StackTraceElement[0];
        }
    }

    static final class TiringFailure extends Exception {
        private static final long serialVersionUID = 1;

        @Override
        public String getLocalizedMessage() {
            return ++calls < FAR ? "fine" : "tired";
        }
    }

    private Printing() {}

    public static void main(String[] args) throws IOException {
        PrintStream out = new PrintStream(new BufferedOutputStream(new FileOutputStream("/dev/null")));
        nullText(out);
        streams(out);
        logging(out);
    }

    static void nullText(PrintStream out) {
        Named named = new Named();
        Effects.spin("infinite", "a null text that is printed as such", lap -> {
            out.println(named.at(lap));
            return out.printf("%s %5b", named, named) == out;
        });
        Effects.spin(Trials.UNPROVED, "exit by a null text", lap -> {
            out.print(named.at(lap));
            return true;
        });
        for (String format : new String[] {"%9s", "%.2s", "%S"}) {
            Effects.spin(Trials.UNPROVED, "exit by a null text in " + format,
                    lap -> out.printf(format, named.at(lap)) == out);
        }
    }

    static void streams(PrintStream out) throws IOException {
        byte[] bytes = new byte[8];
        // A path that would load a class is refused for that alone.
        new ArrayIndexOutOfBoundsException().initCause(new IndexOutOfBoundsException());
        Effects.spin(Trials.UNPROVED, "exit by the class of a bounds exception", lap -> {
            try {
                out.write(bytes, lap == FAR ? 7 : 0, 2);
                return true;
            } catch (IndexOutOfBoundsException exception) {
                return !(exception instanceof ArrayIndexOutOfBoundsException);
            }
        });
        PrintStream encoded = new PrintStream(out, false, new CountingCharset());
        Effects.spin(Trials.UNPROVED, "exit by an encoder", lap -> encoded.append("x") == encoded && calls < FAR);
        OutputStream closing = OutputStream.nullOutputStream();
        PrintStream failing = new PrintStream(closing);
        Effects.spin(Trials.UNPROVED, "exit on an error that was noted", lap -> {
            if (lap == FAR) {
                closing.close();
            }
            return !failing.append("x").checkError();
        });
        Exception tiring = new IllegalStateException("outer", new TiringFailure());
        Effects.spin(Trials.UNPROVED, "exit by the message of a cause", lap -> {
            tiring.printStackTrace(out);
            return calls < FAR;
        });
    }

    static Logger logger(OutputStream stream, Formatter formatter) {
        Logger logger = Logger.getAnonymousLogger();
        logger.setUseParentHandlers(false);
        logger.addHandler(new StreamHandler(stream, formatter));
        return logger;
    }

    static void logging(PrintStream out) {
        Logger xml = logger(out, new XMLFormatter());
        Logger simple = logger(out, new SimpleFormatter());
        Exception plain = new IllegalStateException("plain");
        Named named = new Named();
        Effects.spin("infinite", "logging with parameters and exceptions", lap -> {
            xml.log(Level.WARNING, "again", plain);
            xml.log(Level.WARNING, "{0} and {1}", new Object[] {lap, named});
            simple.log(Level.WARNING, "{0,number,percent} and {1", new Object[] {lap, named});
            return true;
        });
        Exception counting = new CountingFailure();
        Effects.spin(Trials.UNPROVED, "exit by an exception's frames", lap -> {
            xml.log(Level.WARNING, "again", counting);
            return calls < FAR;
        });
        TimeZone zone = TimeZone.getDefault();
        TimeZone.setDefault(new CountingZone());
        Effects.spin(Trials.UNPROVED, "exit by a time zone", lap -> {
            simple.warning("again");
            return calls < FAR;
        });
        TimeZone.setDefault(zone);
        failures(xml);
    }

    /** A handler tells of its first failure on standard error. */
    static void failures(Logger xml) {
        PrintStream err = System.err;
        ByteArrayOutputStream told = new ByteArrayOutputStream();
        System.setErr(new PrintStream(told));
        Effects.spin(Trials.UNPROVED, "exit by a record without a message", lap -> {
            xml.log(Level.WARNING, lap == FAR ? null : "again", "parameter");
            return told.size() == 0;
        });
        OutputStream closing = OutputStream.nullOutputStream();
        Logger logger = logger(closing, new SimpleFormatter());
        Effects.spin(Trials.UNPROVED, "exit by a handler's closed stream", lap -> {
            if (lap == FAR) {
                closing.close();
            }
            logger.warning("again");
            return told.size() == 0;
        });
        System.setErr(err);
    }
}
