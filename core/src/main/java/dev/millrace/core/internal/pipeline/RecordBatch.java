package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.RecordDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The records of a {@link Batch}, with its positions. A position never lies between the records of one entry. */
public record RecordBatch(List<DataRecord> records, Map<String, String> positions) {
    public static final RecordBatch EMPTY = new RecordBatch(List.of(), Map.of());

    public static RecordBatch of(Batch batch, RecordDecoder decoder) {
        List<DataRecord> records = new ArrayList<>(batch.entries().size());
        for (Entry entry : batch.entries()) {
            decoder.decode(entry, records);
        }
        return new RecordBatch(records, batch.positions());
    }

    /** How many of the records are to be stored or sent. */
    int passing() {
        int passing = 0;
        for (DataRecord record : records) {
            passing += record.isUnchanged() ? 0 : 1;
        }
        return passing;
    }

    public boolean isEmpty() {
        return records.isEmpty() && positions.isEmpty();
    }
}
