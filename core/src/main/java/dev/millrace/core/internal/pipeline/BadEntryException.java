package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.MillraceException;

/** One record, or the entry that it is made from, cannot be stored as it is. Its neighbours are not at fault. */
public final class BadEntryException extends MillraceException {
    private static final long serialVersionUID = 1L;

    public BadEntryException(String message) {
        super(message);
    }
}
