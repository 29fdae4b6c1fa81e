package dev.millrace.core.internal.record;

import dev.millrace.core.internal.message.Entry;
import java.util.List;

/** Makes an integration's records. The same entry always makes the same ones, so a replay or a retry can ask again. */
public interface RecordDecoder {
    /** Adds the entry's records to the list, in order, and returns how many it has filtered out. */
    int decode(Entry entry, List<DataRecord> records);

    /** Likewise, and says what it filters out. */
    default int decode(Entry entry, List<DataRecord> records, Drops drops) {
        return decode(entry, records);
    }

    interface Drops {
        /** The step is named as its field is, and the index is the one that the record would have had. */
        void dropped(int index, String step, String reason);
    }

    /** Whether a payload's records can take far more heap than its bytes show. */
    default boolean expands() {
        return false;
    }
}
