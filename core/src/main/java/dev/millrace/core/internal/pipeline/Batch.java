package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import java.util.List;
import java.util.Map;

/**
 * Entries, and how far reading them has brought the source.
 *
 * @param positions for each partition that moved, where to resume after these entries, in text that only the source
 *     understands; always empty for a source that cannot seek
 */
public record Batch(List<Entry> entries, Map<String, String> positions) {
    public static final Batch EMPTY = new Batch(List.of(), Map.of());

    /** A source stops filling a batch at this many payload bytes, which bounds a pipeline's heap. */
    public static final int MAX_BYTES = 8 << 20;

    public boolean isEmpty() {
        return entries.isEmpty() && positions.isEmpty();
    }

    long payloadBytes() {
        long bytes = 0;
        for (Entry entry : entries) {
            bytes += entry instanceof Message message ? message.payload().length : 0;
        }
        return bytes;
    }
}
