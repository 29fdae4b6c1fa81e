package dev.millrace.core.internal;

/** The request is sound, but clashes with what exists: exit status 1, or HTTP 409. */
public final class ConflictException extends MillraceException {
    private static final long serialVersionUID = 1L;

    public ConflictException(String message) {
        super(message);
    }
}
