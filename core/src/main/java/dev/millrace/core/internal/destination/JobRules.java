package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.message.Entry;
import java.util.List;

/** What a replay or a retry of dead letters decides and records inside the transactions that write its rows. */
public interface JobRules {
    /**
     * Returns those of the entries that are to be written, or throws if none may be yet. After a row's fault it is asked
     * again, with parts of the same entries.
     */
    List<Entry> admit(List<Entry> entries, Receipts receipts);

    /** Only a table that can tell what it lacks reports this. The last report of an entry holds. */
    void added(Entry entry, int rows);

    /** The transaction is about to commit with these entries of the batch, admitted or not. The others were refused. */
    void committing(List<Entry> taken, Receipts receipts);
}
