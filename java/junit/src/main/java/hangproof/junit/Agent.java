package hangproof.junit;

import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Finds out whether the JVM has the agent, and says how to load it if not. */
final class Agent {
    private static final String REQUIRED = "hangproof.required";
    private static final String MISSING = "hangproof: the agent is not loaded, so a test that hangs is not stopped;"
            + " add the output of 'hangproof flag' to the JVM's arguments, apply the Gradle plugin 'hangproof',"
            + " or start the build with 'hangproof run --'";

    private static final boolean IS_LOADED = tryGreeting();
    private static final AtomicBoolean HAS_WARNED = new AtomicBoolean();

    private Agent() {}

    static void expect(ExtensionContext context) {
        boolean isRequired = isRequired(context);
        if (IS_LOADED) {
            return;
        }
        if (isRequired) {
            throw new ExtensionConfigurationException(MISSING);
        }
        if (!HAS_WARNED.getAndSet(true)) {
            System.err.println(MISSING);
        }
    }

    private static boolean isRequired(ExtensionContext context) {
        String value = context.getConfigurationParameter(REQUIRED).orElse("false").trim();
        if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
            throw new ExtensionConfigurationException(
                    "hangproof: " + REQUIRED + " cannot be '" + value + "'; use true or false");
        }
        return Boolean.parseBoolean(value);
    }

    private static boolean tryGreeting() {
        try {
            greet();
            return true;
        } catch (UnsatisfiedLinkError noAgent) {
            return false;
        }
    }

    /** Tells the agent to look for a {@link Watch} on the threads that it checks. */
    private static native void greet();
}
