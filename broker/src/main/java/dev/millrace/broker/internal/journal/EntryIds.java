package dev.millrace.broker.internal.journal;

/** The ids of messages and events: the epoch and the offset of their record, in hexadecimal. */
public final class EntryIds {
    private EntryIds() {}

    public static String of(long epoch, long offset) {
        return prefix(epoch) + Long.toHexString(offset);
    }

    static String prefix(long epoch) {
        return Long.toHexString(epoch) + '-';
    }

    public static long offsetOf(String id) {
        return Long.parseLong(id, id.indexOf('-') + 1, id.length(), 16);
    }
}
