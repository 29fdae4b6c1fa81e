package dev.millrace.cluster.internal;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a node does as its role changes. One thread makes these calls, apart from {@link #facts}. */
public interface MemberRoles {
    /**
     * Starts the parts that only a leader runs. Every earlier record and command has been applied. The result is closed
     * on another thread when the term ends, and before the next call. If it throws, the member lets another lead.
     */
    AutoCloseable lead(Leadership term);

    /** Another member leads, or none does. After a lost term, this comes before that term's parts are closed. */
    void follow(@Nullable String leader);

    /** A few short texts for the others to see in {@link RunningCluster#status}. It must not block. */
    Map<String, String> facts();

    /**
     * The member cannot go on as it is: it needs a fresh copy, or its Raft log has failed. The node closes everything
     * and opens it again, on another thread.
     */
    void reopen();
}
