package dev.millrace.connectors.kafka.internal;

import dev.millrace.core.internal.message.EntryPosition;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Where in which node's log a forwarded entry stands.
 *
 * @param forwarder tells apart the integrations, replays and retries that send the same log
 * @param index of the record within its entry
 */
record ForwarderOrigin(String forwarder, String epoch, long offset, int index) {
    private static final int MAX_DIGITS = 32;

    /** Whether it was sent after the other of the same forwarder and epoch. A whole entry covers all its records. */
    boolean follows(ForwarderOrigin other) {
        return offset != other.offset ? offset > other.offset : Integer.compareUnsigned(index, other.index) > 0;
    }

    /** Null for an entry that has no position, or unless the forwarder's name is hexadecimal. */
    static @Nullable ForwarderOrigin of(String forwarder, @Nullable EntryPosition position, int index) {
        return position == null || !isHex(forwarder)
                ? null
                : new ForwarderOrigin(forwarder, Long.toHexString(position.epoch()), position.offset(), index);
    }

    private static boolean isHex(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (!HexFormat.isHexDigit(text.charAt(i))) {
                return false;
            }
        }
        return !text.isEmpty() && text.length() <= MAX_DIGITS;
    }
}
