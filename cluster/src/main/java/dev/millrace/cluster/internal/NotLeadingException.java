package dev.millrace.cluster.internal;

import dev.millrace.core.internal.MillraceException;

/** This member does not lead, or no longer does. */
public final class NotLeadingException extends MillraceException {
    private static final long serialVersionUID = 1;

    public NotLeadingException(String message) {
        super(message);
    }
}
