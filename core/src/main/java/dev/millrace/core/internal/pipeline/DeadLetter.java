package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.record.RecordKeys;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A record that a destination refused, and why.
 *
 * @param index the record's, within the entry
 * @param code the destination's own, such as a SQLState
 */
public record DeadLetter(
        Entry entry,
        int index,
        Instant time,
        String reason,
        @Nullable String code) {
    public String recordKey() {
        return RecordKeys.of(entry, index);
    }
}
