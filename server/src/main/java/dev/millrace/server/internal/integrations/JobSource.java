package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.core.internal.record.DataRecord;
import java.util.List;
import java.util.Map;

/** What sets a replay apart from a retry. It may be resumed again after it was closed. */
interface JobSource extends Source {
    /** The dead letters that these entries of the last batch would land, by the identity of the entry. */
    Map<Entry, LetterKey> lettersOf(List<Entry> entries);

    /** Inside the transaction, returns those of the records that are to be written, or throws if none may be yet. */
    List<DataRecord> admit(List<DataRecord> records, Map<Entry, LetterKey> letters, Receipts receipts);

    /** How many entries it refused by itself, and so left out of the last batch. */
    int leftOut();

    void keepRefused(DeadLetter letter);

    boolean isFinished();

    /** The job is over, or another run of the integration has taken it on. */
    void release();
}
