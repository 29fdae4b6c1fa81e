package dev.millrace.core.internal.message;

import org.jspecify.annotations.Nullable;

/**
 * Where an entry stands in the log of the node that first received it. Offsets rise across epochs.
 *
 * @param epoch the run of the log that wrote the record, which tells apart the branches of a log that was copied
 */
public record EntryPosition(long epoch, long offset) {
    /** The position that an id from {@link #id} names, or null for any other id. */
    public static @Nullable EntryPosition ofId(String id) {
        int dash = id.indexOf('-');
        if (dash < 1 || id.indexOf('+') >= 0) {
            return null;
        }
        try {
            long offset = Long.parseLong(id, dash + 1, id.length(), 16);
            return offset < 0 ? null : new EntryPosition(Long.parseUnsignedLong(id, 0, dash, 16), offset);
        } catch (NumberFormatException e) {
            return null;
        }
    }

    /** Throws for an entry that was never in a log. */
    public static long offsetOf(Entry entry) {
        EntryPosition position = entry.position();
        if (position == null) {
            throw new IllegalArgumentException("the entry " + entry.id() + " is not from a log");
        }
        return position.offset();
    }

    /** The entry's id, which users see and destinations store. */
    public String id() {
        return id(idPrefix(epoch));
    }

    /** For a reader of many entries, which keeps the {@link #idPrefix} of this epoch. */
    public String id(String prefix) {
        return prefix + Long.toHexString(offset);
    }

    public static String idPrefix(long epoch) {
        return Long.toHexString(epoch) + '-';
    }
}
