import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Filter;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.appender.ConsoleAppender;
import org.apache.logging.log4j.core.appender.FileAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.filter.AbstractFilter;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.apache.logging.log4j.status.StatusLogger;
import org.apache.logging.log4j.util.StringBuilderFormattable;

/** The model of Log4j 2. */
final class WithLog4j {
    private static final LoggerContext CONTEXT = (LoggerContext) LogManager.getContext(false);
    private static final PatternLayout LAYOUT =
            PatternLayout.newBuilder().withPattern("%d %-5level [%t] %logger{36} - %msg%n").build();

    private WithLog4j() {}

    public static void main(String[] args) throws IOException {
        Appender console = ConsoleAppender.newBuilder().setTarget(ConsoleAppender.Target.SYSTEM_ERR).setFollow(true)
                .setName("console").setLayout(LAYOUT).build();
        Logger plain = logger("file", file(null));
        Logging.common(plain::warn, logger("console", console)::warn);

        Logger own = logger("own", new AbstractAppender("own", null, LAYOUT, true, null) {
            @Override
            public void append(LogEvent event) {
                Logging.calls++;
            }
        });
        Logging.counted("an appender", () -> own.warn("again"));

        Logger choosy = logger("filtered", file(new AbstractFilter() {
            @Override
            public Result filter(LogEvent event) {
                return Logging.calls++ < 0 ? Result.DENY : Result.NEUTRAL;
            }
        }));
        Logging.counted("a filter", () -> choosy.warn("again"));

        StringBuilderFormattable formattable = text -> text.append(Logging.calls++);
        Logging.counted("a value that formats itself", () -> plain.warn("try {}", formattable));

        ByteArrayOutputStream told = new ByteArrayOutputStream();
        StatusLogger.getLogger().getFallbackListener().setLevel(Level.WARN);
        StatusLogger.getLogger().getFallbackListener().setStream(new PrintStream(told));
        Effects.spin(Trials.UNPROVED, "exit by a pattern that does not fit", lap -> {
            plain.warn(lap == Logging.FAR ? "try {} of {}" : "try {}", 1);
            return told.size() == 0;
        });
    }

    private static Appender file(Filter filter) {
        return FileAppender.newBuilder().withFileName("/dev/null").setName("file").setLayout(LAYOUT).setFilter(filter)
                .build();
    }

    private static Logger logger(String name, Appender appender) {
        LoggerConfig config = new LoggerConfig(name, Level.INFO, false);
        appender.start();
        config.addAppender(appender, null, null);
        config.start();
        CONTEXT.getConfiguration().addLogger(name, config);
        CONTEXT.updateLoggers();
        return CONTEXT.getLogger(name);
    }
}
