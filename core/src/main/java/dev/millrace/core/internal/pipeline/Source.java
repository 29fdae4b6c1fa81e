package dev.millrace.core.internal.pipeline;

import java.time.Duration;
import java.util.OptionalLong;

/**
 * Where entries come from. One thread drives it, and acknowledges each batch before it polls for the next,
 * unless the source {@link #readsAhead}.
 *
 * <p>A source that throws is closed and opened afresh. What was not acknowledged stays with the system it reads.
 */
public interface Source extends AutoCloseable {
    /**
     * Called before the first poll, and again whenever the destination was reconnected. A source that can seek claims
     * each partition it owns, now or when it gains one, and goes on from the position found, backwards too. For one
     * that cannot, the pipeline keeps the unacknowledged batch and commits it again.
     */
    void resume(Cursors cursors);

    /** Whether to {@link #resume} although nothing has failed. It is asked between commits. */
    default boolean isClaimDue() {
        return false;
    }

    /**
     * Called first of all. A source that can leave entries where they are takes each one's {@link Weight} before it
     * hands it over, and ends the batch when that is refused. For any other, the pipeline takes the whole batch's.
     */
    default void drawOn(Allowance memory) {}

    /** Waits at most {@code wait} for a first entry, then returns what is at hand. */
    Batch poll(int maxEntries, Duration wait);

    /** The batch is committed, so the source may let go of it. */
    void acknowledge(Batch batch);

    /** Whether it can seek, may be polled again at once, and takes an acknowledgement for all batches so far. */
    default boolean readsAhead() {
        return false;
    }

    /** How many entries wait to be committed, where that is known. Any thread may ask. */
    OptionalLong lag();

    @Override
    void close();
}
