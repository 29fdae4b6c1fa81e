package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.destination.Target.Pass;
import java.util.List;
import java.util.Map;

/**
 * A replay, or a retry of dead letters.
 *
 * @param until where in the log a replay ends
 * @param base where it stood when its destination began to keep its cursor, and so where to go back to if that is lost
 * @param latest where it stood after the last commit that was answered
 */
record Job(String cursorId, Pass pass, String until, Mark base, Mark latest) {
    private static final String TALLY = "tally";

    /** The position is in the log, so a retry has no use for it. */
    record Mark(String position, Tally tally) {}

    /** Where to go on from if the destination has no cursor for it. */
    Mark start(boolean keepsReceipts) {
        return keepsReceipts ? base : latest;
    }

    /** What it has done as far as the destination knows. */
    Tally tallyIn(Receipts receipts) {
        String stored = receipts.find(cursorId, List.of(TALLY)).get(TALLY);
        return stored == null ? start(receipts.areKept()).tally() : Tally.parse(stored);
    }

    void record(Tally tally, Receipts receipts) {
        receipts.put(cursorId, Map.of(TALLY, tally.stored()));
    }
}
