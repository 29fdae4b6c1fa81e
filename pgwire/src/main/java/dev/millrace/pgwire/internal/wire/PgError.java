package dev.millrace.pgwire.internal.wire;

import dev.millrace.core.internal.MillraceException;

/** What a client is told in an ErrorResponse. */
public final class PgError extends MillraceException {
    private static final long serialVersionUID = 1L;

    private final SqlState state;

    PgError(SqlState state, String message) {
        super(message);
        this.state = state;
    }

    public SqlState state() {
        return state;
    }
}
