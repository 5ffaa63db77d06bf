package hangproof.test;

import hangproof.junit.Agent;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Watches the tests of every engine. The JUnit Platform finds it as a service, and calls it on the thread that runs
 * each test. The agent is loaded only when one of them has run for {@code after}.
 */
public final class HangproofListener implements TestExecutionListener {
    /** Null while nothing is watched. */
    private volatile RunningTests tests;

    /** For the service loader. */
    public HangproofListener() {}

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        try {
            Settings settings = Settings.of(plan);
            if (!settings.isEnabled) {
                return;
            }
            RunningTests running = new RunningTests();
            if (!Agent.isLoaded() && !Loader.hasTried()) {
                loadWhenSlow(running, Platform.current(), settings);
            }
            tests = running;
        } catch (Unavailable unavailable) {
            unavailable.report();
        }
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        RunningTests running = tests;
        // An engine runs no code of the user's.
        if (running != null && test.getParentId().isPresent()) {
            running.begin(test.getUniqueId(), test.getParentId().get());
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        RunningTests running = tests;
        if (running != null) {
            running.end(test.getUniqueId());
        }
    }

    @Override
    public void testPlanExecutionFinished(TestPlan plan) {
        RunningTests running = tests;
        tests = null;
        if (running != null) {
            running.close();
        }
    }

    /** The thread ends once the agent runs, so no proof has to allow for what it might do. */
    private static void loadWhenSlow(RunningTests running, String platform, Settings settings) {
        Thread thread = new Thread("hangproof-test") {
            @Override
            public void run() {
                if (running.awaitSlowTest(settings.after)) {
                    Loader.loadOnce(platform, settings);
                }
            }
        };
        thread.setDaemon(true);
        Agent.promise();
        thread.start();
    }
}
