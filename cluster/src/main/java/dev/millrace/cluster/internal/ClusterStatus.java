package dev.millrace.cluster.internal;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The members as one of them finds them, in order of address. */
public record ClusterStatus(@Nullable String leader, List<MemberStatus> members) {
    public enum MemberCondition {
        LEADER,
        FOLLOWER,
        /** It runs, and knows of no leader. */
        CANDIDATE,
        /** It is copying the leader's data, or is about to be let in. */
        JOINING,
        /** It has lost its data or is new, and has no vote until it replaces a member. */
        WAITING,
        UNREACHABLE
    }

    /**
     * One member.
     *
     * @param lag how many bytes of the log it is behind the member that is furthest on, or null if that is unknown
     * @param facts what {@link MemberRoles#facts} gave there
     * @param problem why it cannot be reached or cannot keep up
     */
    public record MemberStatus(
            String address,
            MemberCondition state,
            @Nullable Long lag,
            Map<String, String> facts,
            @Nullable String problem) {}
}
