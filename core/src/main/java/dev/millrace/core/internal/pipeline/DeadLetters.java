package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.record.DataRecord;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Keeps the records that one pipeline's destination refused. */
public interface DeadLetters {
    /**
     * Returns once the letter is synced, replacing any for the same record.
     *
     * @throws PausedException if the store is full
     */
    void add(DeadLetter letter);

    /**
     * The records that the pipeline must pass over, or null if there are none. A letter is stored before its batch
     * commits, so after a failure the record comes again; were it written then, retrying the letter could double the row. It is asked about each record that is offered with a position.
     */
    default @Nullable Predicate<DataRecord> toPassOver() {
        return null;
    }

    /** Inside the transaction that passes the records of these letters, if the destination keeps receipts. */
    default void committing(List<DeadLetter> letters, Receipts receipts) {}
}
