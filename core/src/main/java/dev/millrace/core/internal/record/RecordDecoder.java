package dev.millrace.core.internal.record;

import dev.millrace.core.internal.message.Entry;
import java.util.List;

/** Makes an integration's records. The same entry always makes the same ones, so a replay or a retry can ask again. */
public interface RecordDecoder {
    /** Adds the entry's records to the list, in order, and returns how many it has filtered out. */
    int decode(Entry entry, List<DataRecord> records);

    /** Whether a payload's records can take far more heap than its bytes show. */
    default boolean expands() {
        return false;
    }
}
