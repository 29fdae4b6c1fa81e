package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.record.DataRecord;
import java.util.List;

/** What a replay or a retry of dead letters decides and records inside the transactions that write its rows. */
public interface JobRules {
    /**
     * Returns those of the records that are to be written, or throws if none may be yet. After a row's fault it is asked
     * again, with parts of the same records.
     */
    List<DataRecord> admit(List<DataRecord> records, Receipts receipts);

    /** Whether a record that was admitted is that of a dead letter, and so is known never to have landed. */
    default boolean isLetter(DataRecord record) {
        return false;
    }

    /** Only a table that can tell what it lacks reports this. The last report of a record holds. */
    void added(DataRecord record, int rows);

    /** The transaction is about to commit with these records of the batch, admitted or not. The others were refused. */
    void committing(List<DataRecord> taken, Receipts receipts);
}
