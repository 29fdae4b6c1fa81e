package dev.millrace.databases.duckdb.internal.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.duckdb.DuckDBReadableVector;
import org.jspecify.annotations.Nullable;

/**
 * Reads the text of one chunk's vectors, mostly without the driver's native call, which costs more than all else in a row.
 * A vector's data is an array of the C API's {@code duckdb_string_t}: a length, and then the text if it is short, or else
 * its start and its address. Within a chunk, entries that are alike are therefore the same text.
 */
final class ChunkStrings {
    private static final int ENTRY_BYTES = 16;
    private static final int MAX_INLINE_BYTES = 12;
    private static final int MAX_KEPT_BYTES = 256;
    private static final int SLOT_BITS = 10;
    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    private final long[] heads = new long[1 << SLOT_BITS];
    private final long[] tails = new long[1 << SLOT_BITS];
    private final @Nullable String[] texts = new String[1 << SLOT_BITS];
    private final byte[] inline = new byte[MAX_INLINE_BYTES];

    /** The next chunk may have other text at the same addresses. */
    void forget() {
        Arrays.fill(texts, null);
    }

    /** The value must not be null. */
    String read(DuckDBReadableVector vector, ByteBuffer data, int row) {
        int entry = row * ENTRY_BYTES;
        int length = data.getInt(entry);
        if (length > MAX_KEPT_BYTES) {
            return vector.getString(row);
        }
        long head = data.getLong(entry);
        long tail = data.getLong(entry + Long.BYTES);
        int slot = (int) (((head * SPREAD + tail) * SPREAD) >>> (Long.SIZE - SLOT_BITS));
        String text = texts[slot];
        if (text != null && heads[slot] == head && tails[slot] == tail) {
            return text;
        }
        if (length <= MAX_INLINE_BYTES) {
            data.get(entry + Integer.BYTES, inline, 0, length);
            text = new String(inline, 0, length, UTF_8);
        } else {
            text = vector.getString(row);
        }
        heads[slot] = head;
        tails[slot] = tail;
        texts[slot] = text;
        return text;
    }
}
