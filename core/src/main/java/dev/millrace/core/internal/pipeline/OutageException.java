package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.MillraceException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A source or destination failed, and no entry is to blame. */
public final class OutageException extends MillraceException {
    private static final long serialVersionUID = 1L;

    private final @Nullable String code;
    private final boolean timedOut;
    private Duration least = Duration.ZERO;

    /**
     * Describes the failure.
     *
     * @param code the other system's own, such as a SQLState
     * @param timedOut whether a smaller batch might have finished in time
     */
    public OutageException(String message, @Nullable String code, boolean timedOut, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
        this.timedOut = timedOut;
    }

    /** The other system has asked to be left alone for that long. */
    public OutageException lasting(Duration pause) {
        least = pause;
        return this;
    }

    Duration leastPause() {
        return least;
    }

    public @Nullable String code() {
        return code;
    }

    public boolean timedOut() {
        return timedOut;
    }
}
