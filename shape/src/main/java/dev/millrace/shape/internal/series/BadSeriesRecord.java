package dev.millrace.shape.internal.series;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import java.time.Instant;

/** A record that cannot be given a series. */
record BadSeriesRecord(Entry entry, int index, Instant time, String fault) implements DataRecord {
    BadSeriesRecord(DataRecord record, BadEntryException cause) {
        this(record.entry(), record.index(), record.time(), String.valueOf(cause.getMessage()));
    }

    @Override
    public Payload payload() {
        throw new BadEntryException(fault);
    }

    @Override
    public byte[] json() {
        throw new BadEntryException(fault);
    }
}
