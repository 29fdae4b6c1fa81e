package dev.millrace.log.internal;

import java.util.Iterator;

/**
 * A snapshot of the state that the records below {@code offset} add up to.
 *
 * @param oldestNeeded the offset of the oldest record that the state refers to
 * @param state its bytes, in parts of any size that are made or read as they are asked for, so that a large state is
 *     never in the heap as a whole
 */
public record Checkpoint(long offset, long oldestNeeded, Iterator<byte[]> state) {
    long pin() {
        return Math.min(offset, oldestNeeded);
    }
}
