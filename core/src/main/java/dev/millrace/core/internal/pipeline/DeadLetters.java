package dev.millrace.core.internal.pipeline;

import java.util.Set;

/** Keeps the records that one pipeline's destination refused. */
public interface DeadLetters {
    /**
     * Returns once the letter is synced, replacing any for the same record.
     *
     * @throws PausedException if the store is full
     */
    void add(DeadLetter letter);

    /**
     * The records that the pipeline must pass over. A letter is stored before its batch commits, so after a failure the
     * record comes again; were it written then, retrying the letter would double the row.
     */
    default Set<String> recordIds() {
        return Set.of();
    }
}
