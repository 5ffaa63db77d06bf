import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.PatternLayout;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.pattern.ClassicConverter;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.FileAppender;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.filter.Filter;
import ch.qos.logback.core.spi.FilterReply;
import java.io.IOException;
import org.slf4j.LoggerFactory;

/** The model of Logback. */
final class WithLogback {
    private static final String PATTERN = "%d %-5level [%thread] %logger{36} %X{user} - %msg%n";
    private static final LoggerContext CONTEXT = (LoggerContext) LoggerFactory.getILoggerFactory();

    public static final class CountingConverter extends ClassicConverter {
        @Override
        public String convert(ILoggingEvent event) {
            return Long.toString(Logging.calls++);
        }
    }

    private WithLogback() {}

    public static void main(String[] args) throws IOException {
        CONTEXT.getLogger("ROOT").detachAndStopAllAppenders();
        ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
        console.setTarget("System.err");
        Logging.common(logger("file", file(), PATTERN)::warn, logger("console", console, PATTERN)::warn);

        CONTEXT.getLogger("shop").addAppender(countingAppender());
        Logger child = logger("shop.till", file(), PATTERN);
        Logging.counted("a parent's appender", () -> child.warn("again"));

        FileAppender<ILoggingEvent> filtered = file();
        filtered.addFilter(new Filter<ILoggingEvent>() {
            @Override
            public FilterReply decide(ILoggingEvent event) {
                return Logging.calls++ < 0 ? FilterReply.DENY : FilterReply.NEUTRAL;
            }
        });
        Logger choosy = logger("filtered", filtered, PATTERN);
        Logging.counted("a filter", () -> choosy.warn("again"));

        PatternLayout.DEFAULT_CONVERTER_MAP.put("count", CountingConverter.class.getName());
        Logger converting = logger("converting", file(), "%red(%count) %msg%n");
        Logging.counted("a converter", () -> converting.warn("again"));

        // An appender tells only of its first few failures, so this listener is not called until one is far off.
        FileAppender<ILoggingEvent> stopping = file();
        Logger listened = logger("listened", stopping, PATTERN);
        CONTEXT.getStatusManager().add(status -> Logging.calls = Logging.FAR);
        Logging.calls = 0;
        Effects.spin(Trials.UNPROVED, "exit by a listener", lap -> {
            if (lap == Logging.FAR) {
                stopping.setOutputStream(null);
            }
            listened.warn("again");
            return Logging.calls < Logging.FAR;
        });
    }

    private static AppenderBase<ILoggingEvent> countingAppender() {
        AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                Logging.calls++;
            }
        };
        appender.setContext(CONTEXT);
        appender.start();
        return appender;
    }

    private static FileAppender<ILoggingEvent> file() {
        FileAppender<ILoggingEvent> appender = new FileAppender<>();
        appender.setFile("/dev/null");
        return appender;
    }

    private static Logger logger(String name, OutputStreamAppender<ILoggingEvent> appender, String pattern) {
        PatternLayoutEncoder encoder = new PatternLayoutEncoder();
        encoder.setContext(CONTEXT);
        encoder.setPattern(pattern);
        encoder.start();
        appender.setContext(CONTEXT);
        appender.setEncoder(encoder);
        appender.start();
        Logger logger = CONTEXT.getLogger(name);
        logger.addAppender(appender);
        return logger;
    }
}
