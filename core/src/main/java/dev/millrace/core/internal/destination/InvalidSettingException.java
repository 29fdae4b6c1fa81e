package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.InvalidInputException;

/** One of a destination's settings is at fault, and not its URI. */
public final class InvalidSettingException extends InvalidInputException {
    private static final long serialVersionUID = 1L;

    private final String setting;

    /** The problem reads on from the setting's name, as in "is required". */
    public InvalidSettingException(Setting<?> setting, String problem) {
        super(problem);
        this.setting = setting.name();
    }

    public String setting() {
        return setting;
    }
}
