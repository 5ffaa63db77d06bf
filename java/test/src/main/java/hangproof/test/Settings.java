package hangproof.test;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.launcher.TestPlan;

/** What the user has set, as system properties or in junit-platform.properties. */
final class Settings {
    /** No user waits for a test's JVM, and with a few libraries loaded a walk of its heap outlasts the usual pause. */
    private static final String DEFAULT_OPTIONS = "pause=2s";
    private static final Duration DEFAULT_AFTER = Duration.ofSeconds(2);
    private static final Pattern AFTER = Pattern.compile("(?:^|,)after=([^,]*)");
    private static final Pattern SIMPLE_TIME = Pattern.compile("(\\d{1,6})(ms|s|m|h)");

    final boolean isEnabled;
    /** In the agent's grammar. */
    final String options;
    /** Where to unpack the native files. Empty for the usual places. */
    final String folder;
    final Duration after;

    private Settings(ConfigurationParameters parameters) throws Unavailable {
        String enabled = parameters.get("hangproof.enabled").orElse("true").trim();
        isEnabled = Boolean.parseBoolean(enabled);
        if (!isEnabled && !enabled.equalsIgnoreCase("false")) {
            throw new Unavailable("hangproof.enabled cannot be '" + enabled + "'; use true or false");
        }
        String given = parameters.get("hangproof.options").orElse("").trim();
        options = given.isEmpty() ? DEFAULT_OPTIONS : DEFAULT_OPTIONS + "," + given;
        folder = parameters.get("hangproof.folder").orElse("").trim();
        after = afterIn(options);
    }

    static Settings of(TestPlan plan) throws Unavailable {
        try {
            return new Settings(plan.getConfigurationParameters());
        } catch (NoSuchMethodError tooOld) {
            throw new Unavailable("this needs JUnit Platform 1.8 or later, which comes with JUnit 5.8");
        }
    }

    private static Duration afterIn(String options) {
        Duration last = DEFAULT_AFTER;
        for (Matcher option = AFTER.matcher(options); option.find(); ) {
            last = parseTime(option.group(1));
        }
        return last;
    }

    /** Only the agent knows the whole grammar. For any other text it is loaded at once, to take it or refuse it. */
    private static Duration parseTime(String text) {
        Matcher time = SIMPLE_TIME.matcher(text);
        if (!time.matches()) {
            return Duration.ZERO;
        }
        boolean isMillis = time.group(2).equals("ms");
        return isMillis ? Duration.ofMillis(Long.parseLong(time.group(1))) : Duration.parse("PT" + text);
    }
}
