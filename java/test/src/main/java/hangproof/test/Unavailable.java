package hangproof.test;

import hangproof.junit.Agent;

/** Why the tests cannot be watched, with the remedy if there is one. It never fails a test. */
final class Unavailable extends Exception {
    private static final long serialVersionUID = 1L;

    Unavailable(String reason) {
        super(reason);
    }

    void report() {
        Agent.warnOfAbsence("hangproof: the tests run unwatched: " + getMessage().replaceAll("\\p{Cntrl}+", " "));
    }
}
