package dev.millrace.core.internal.settings;

import dev.millrace.core.internal.InvalidInputException;

/** One field is at fault, so a form can show the error beside it. */
public final class InvalidFieldException extends InvalidInputException {
    private static final long serialVersionUID = 1L;

    private final String field;

    public InvalidFieldException(String field, String message) {
        super(message);
        this.field = field;
    }

    public String field() {
        return field;
    }
}
