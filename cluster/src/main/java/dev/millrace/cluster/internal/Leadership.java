package dev.millrace.cluster.internal;

import dev.millrace.log.internal.Log;

/** One term as leader. Nothing that is done through it takes effect once another term has begun. */
public interface Leadership {
    int MAX_COMMAND_BYTES = 512 << 20;

    /**
     * The log to append to, whose {@code synced()} means synced on a majority. When the term ends, it has a {@code
     * failure()}, and its holds and listeners go. Call its {@code startRetention()} once every hold is registered.
     */
    Log log();

    /**
     * Replicates a command, after every record that has been appended so far, and returns once {@link
     * ReplicatedState#apply} has returned for it on this member. It has no timeout.
     *
     * @throws NotLeadingException if the term has ended; the command may still be applied, but then on every member
     */
    void propose(byte[] command);
}
