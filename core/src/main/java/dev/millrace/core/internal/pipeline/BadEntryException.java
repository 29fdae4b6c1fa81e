package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.MillraceException;
import org.jspecify.annotations.Nullable;

/** One record, or the entry that it is made from, cannot be stored as it is. Its neighbours are not at fault. */
public final class BadEntryException extends MillraceException {
    private static final long serialVersionUID = 1L;

    private final @Nullable String code;

    public BadEntryException(String message) {
        this(message, null);
    }

    private BadEntryException(String message, @Nullable String code) {
        super(message);
        this.code = code;
    }

    /** The same, with a code for its dead letter, such as a SQLState. */
    public BadEntryException withCode(String other) {
        return new BadEntryException(String.valueOf(getMessage()), other);
    }

    public @Nullable String code() {
        return code;
    }
}
