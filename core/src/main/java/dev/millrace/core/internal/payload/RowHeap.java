package dev.millrace.core.internal.payload;

import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.pipeline.Weight;

/**
 * Refuses the rows of one message if they would not fit in the heap even alone. As a dead letter it loses nothing, where
 * trying would end the process, and end it again at each start.
 */
public final class RowHeap {
    /** A payload up to this long fits however it is decoded, and its copies do not matter. */
    public static final int SHORT = 64 << 10;

    /** The rest is for the broker, and for other pipelines' ordinary batches. */
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 16 * 9;

    private RowHeap() {}

    /** Throws {@link BadEntryException} unless one message may take that many bytes. */
    public static void require(long bytes) {
        if (bytes > MAX_BYTES) {
            throw new BadEntryException("storing the payload would take more than " + (MAX_BYTES >> 20)
                    + " MiB of the Java heap; raise -Xmx in JAVA_OPTS, and retry it");
        }
    }

    /** Requires the heap that the payload takes as one value, and returns how much that is. */
    public static long requireFor(byte[] payload) {
        if (payload.length <= SHORT) {
            return 0;
        }
        Weight weight = new Weight();
        weight.add(payload, 0, payload.length);
        require(weight.ofCopies());
        return weight.ofCopies();
    }

    /** Java keeps two bytes for each character of a string that has any past Latin-1. */
    public static boolean isWide(String text) {
        return text.chars().anyMatch(c -> c > 0xFF);
    }
}
