package dev.millrace.sql.internal.database;

import dev.millrace.core.internal.pipeline.OutageException;
import org.jspecify.annotations.Nullable;

/**
 * Why a statement failed, without what a driver wraps around it.
 *
 * @param code a SQLState, or what the database has instead
 */
public record Fault(Kind kind, String message, @Nullable String code) {
    /** Databases quote the offending value, which may be megabytes long. */
    private static final int MAX_MESSAGE_CHARACTERS = 1000;

    public enum Kind {
        /** The values are to blame, so other rows can still be stored. */
        ROW,
        /** Either one row or all of them meet it, and only trying others can tell. */
        UNCLEAR,
        TIMEOUT,
        /** A database in this process has reached its own limit, by one row, by the whole batch or by other work. */
        MEMORY,
        OUTAGE
    }

    public Fault {
        if (message.length() > MAX_MESSAGE_CHARACTERS) {
            message = message.substring(0, message.offsetByCodePoints(MAX_MESSAGE_CHARACTERS, -1)) + "...";
        }
    }

    public boolean mayBlameARow() {
        return kind == Kind.ROW || kind == Kind.UNCLEAR;
    }

    /** A smaller batch needs less memory, as it needs less time. */
    public OutageException asOutage(@Nullable Throwable cause) {
        return new OutageException(message, code, kind == Kind.TIMEOUT || kind == Kind.MEMORY, cause);
    }
}
