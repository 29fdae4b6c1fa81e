package dev.millrace.integrations.internal.store;

import dev.millrace.core.internal.record.RecordKeys;

/**
 * Names a dead letter for good. The number alone would not, since a restored node gives out its numbers again.
 *
 * @param recordKey from {@link RecordKeys}
 * @param needsReceipt it counts only while the destination has the commit that passed its entry
 */
public record LetterKey(long sequence, long millis, String recordKey, boolean needsReceipt) {}
