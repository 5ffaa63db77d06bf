package hangproof.junit;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * The extension behind {@link Hangproof}, which JUnit can also detect by itself. It is an interceptor because that runs
 * on the same thread as the test's code, even under a {@code @Timeout} with a separate thread.
 */
public final class HangproofExtension implements InvocationInterceptor {
    private static final String REQUIRED = "hangproof.required";
    private static final String MISSING = "hangproof: the agent is not loaded, so a test that hangs is not stopped;"
            + " add the output of 'hangproof flag' to the JVM's arguments, apply the Gradle plugin 'hangproof',"
            + " or start the build with 'hangproof run --'";

    @Override
    public <T> T interceptTestClassConstructor(
            Invocation<T> invocation, ReflectiveInvocationContext<Constructor<T>> call, ExtensionContext context)
            throws Throwable {
        return watch(invocation, context);
    }

    @Override
    public void interceptBeforeAllMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        watch(invocation, context);
    }

    @Override
    public void interceptBeforeEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        watch(invocation, context);
    }

    @Override
    public void interceptTestMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        watch(invocation, context);
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        watch(invocation, context);
    }

    @Override
    public <T> T interceptTestFactoryMethod(
            Invocation<T> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        return watch(invocation, context);
    }

    @Override
    public void interceptDynamicTest(
            Invocation<Void> invocation, DynamicTestInvocationContext call, ExtensionContext context)
            throws Throwable {
        watch(invocation, context);
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        watch(invocation, context);
    }

    @Override
    public void interceptAfterAllMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
            throws Throwable {
        watch(invocation, context);
    }

    /** Ends as the invocation does, unless the agent threw it out of a hang. Catching that does not save a test. */
    private static <T> T watch(Invocation<T> invocation, ExtensionContext context) throws Throwable {
        expectAgent(context);
        Watch watch = Watch.begin();
        T result;
        try {
            result = invocation.proceed();
        } catch (Throwable thrown) {
            watch.failIfHung(thrown);
            throw thrown;
        } finally {
            watch.end();
        }
        watch.failIfHung(null);
        return result;
    }

    private static void expectAgent(ExtensionContext context) {
        boolean isRequired = isRequired(context);
        if (Agent.isLoaded() || Agent.isPromised()) {
            return;
        }
        if (isRequired) {
            throw new ExtensionConfigurationException(MISSING);
        }
        Agent.warnOfAbsence(MISSING);
    }

    private static boolean isRequired(ExtensionContext context) {
        String value = context.getConfigurationParameter(REQUIRED).orElse("false").trim();
        if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
            throw new ExtensionConfigurationException(
                    "hangproof: " + REQUIRED + " cannot be '" + value + "'; use true or false");
        }
        return Boolean.parseBoolean(value);
    }
}
