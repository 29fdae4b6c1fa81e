package dev.millrace.log.internal;

import java.io.IOException;

/** An expected failure of the log. Its message names the cause and the fix, so it is shown without a stack trace. */
public final class LogException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private boolean endOfTerm;

    LogException(String message) {
        super(message);
    }

    LogException(String message, Throwable cause) {
        super(message, cause);
    }

    static LogException endOfTerm(String message) {
        LogException ended = new LogException(message);
        ended.endOfTerm = true;
        return ended;
    }

    /** Nothing is wrong with the disk: the member of a cluster that wrote here no longer leads. */
    public boolean isEndOfTerm() {
        return endOfTerm;
    }

    static LogException unreadable(Disk disk, IOException cause) {
        return new LogException(
                "Cannot read the log in " + disk + " (" + cause + "). Check the disk and the files' permissions.",
                cause);
    }
}
