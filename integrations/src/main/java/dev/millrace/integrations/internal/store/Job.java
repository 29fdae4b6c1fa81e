package dev.millrace.integrations.internal.store;

import dev.millrace.core.internal.destination.Target.Pass;
import org.jspecify.annotations.Nullable;

/**
 * A replay, or a retry of dead letters.
 *
 * @param until where in the log a replay ends
 * @param base where it stood when its destination began to keep its cursor, and so where to go back to if that is lost
 * @param latest where it stood after the last commit that was answered
 * @param endedMillis a replay stays for a while after its end, in case its rows are lost
 */
public record Job(
        String cursorId,
        Pass pass,
        String until,
        Mark base,
        Mark latest,
        @Nullable Long endedMillis) {
    /** The position is in the log, so a retry has no use for it. */
    public record Mark(String position, JobTally tally) {}

    /** Where to go on from if the destination has no cursor for it. */
    public Mark start(boolean keepsReceipts) {
        return keepsReceipts ? base : latest;
    }

    public boolean isOpen() {
        return endedMillis == null;
    }
}
