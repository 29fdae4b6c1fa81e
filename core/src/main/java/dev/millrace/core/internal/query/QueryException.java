package dev.millrace.core.internal.query;

import dev.millrace.core.internal.InvalidInputException;
import org.jspecify.annotations.Nullable;

/** A query has failed through its own fault, or was ended. */
public final class QueryException extends InvalidInputException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;

    public enum Reason {
        SYNTAX,
        NO_SUCH_TABLE,
        NO_SUCH_COLUMN,
        NO_SUCH_FUNCTION,
        /** Its parts do not fit together. */
        MEANINGLESS,
        BAD_VALUE,
        FORBIDDEN,
        /** By its user, by its time limit, or for the node's sake. */
        ENDED,
        TOO_LARGE
    }

    public QueryException(Reason reason, String message) {
        this(reason, message, null);
    }

    public QueryException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
