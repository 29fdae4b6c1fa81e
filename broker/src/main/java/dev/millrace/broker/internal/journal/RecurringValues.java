package dev.millrace.broker.internal.journal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a field whose values come again and again, so that the messages of a batch share one object for each. The
 * collector must copy a batch for as long as it is being written, and every other thread waits while it does.
 */
final class RecurringValues<T> {
    private static final int SLOTS = 1024;
    private static final int MAX_KEPT_BYTES = 256;

    private record Slot<T>(byte[] encoded, T value) {}

    private final List<@Nullable Slot<T>> slots = new ArrayList<>(Collections.nCopies(SLOTS, null));
    private final Function<byte[], T> decode;
    private final CRC32C hash = new CRC32C();

    RecurringValues(Function<byte[], T> decode) {
        this.decode = decode;
    }

    /** The value of what remains in the buffer. */
    T of(ByteBuffer field) {
        int from = field.arrayOffset() + field.position();
        int to = from + field.remaining();
        hash.reset();
        hash.update(field.array(), from, to - from);
        int index = (int) hash.getValue() & (SLOTS - 1);
        Slot<T> slot = slots.get(index);
        if (slot == null || !Arrays.equals(slot.encoded(), 0, slot.encoded().length, field.array(), from, to)) {
            byte[] encoded = Arrays.copyOfRange(field.array(), from, to);
            slot = new Slot<>(encoded, decode.apply(encoded));
            if (encoded.length <= MAX_KEPT_BYTES) {
                slots.set(index, slot);
            }
        }
        return slot.value();
    }
}
