package dev.millrace.pgwire.internal.wire;

/** The heap that a port's connections may take together, beyond the little that each has for itself. */
public final class SharedMemory {
    private static final long MAX_BYTES = 32L << 20;

    private long used;

    /** Throws if there is not that much left. */
    public synchronized void take(long bytes) {
        if (used + bytes > MAX_BYTES) {
            throw SqlState.OUT_OF_MEMORY.error(
                    "the port's clients have too many long statements at once; try again shortly");
        }
        used += bytes;
    }

    public synchronized void giveBack(long bytes) {
        used -= bytes;
    }

    public synchronized long used() {
        return used;
    }
}
