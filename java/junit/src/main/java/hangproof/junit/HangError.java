package hangproof.junit;

/** The failure of a test that hung. Its message is the finding, and its stack trace leads to the loop. */
public final class HangError extends AssertionError {
    private static final long serialVersionUID = 1L;

    HangError(Throwable thrownByAgent) {
        super(thrownByAgent.getMessage());
        setStackTrace(thrownByAgent.getStackTrace());
    }
}
