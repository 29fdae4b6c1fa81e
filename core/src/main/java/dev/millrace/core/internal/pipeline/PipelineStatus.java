package dev.millrace.core.internal.pipeline;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * How a pipeline is doing.
 *
 * @param reason why it waits or is paused
 * @param processed records stored since it started
 * @param errors records refused since it started; an outage is not counted
 * @param filtered records that shaping left out since it started
 * @param lag entries still to be committed, where the source knows
 */
public record PipelineStatus(
        State state, @Nullable String reason, long processed, long errors, long filtered, OptionalLong lag) {
    public enum State {
        RUNNING,
        /** For an outage to end, or to try an entry again. */
        WAITING,
        /** Until an operator acts. */
        PAUSED,
        STOPPED
    }
}
