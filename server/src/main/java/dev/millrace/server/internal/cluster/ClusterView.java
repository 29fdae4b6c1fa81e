package dev.millrace.server.internal.cluster;

import dev.millrace.cluster.internal.ClusterStatus;
import dev.millrace.core.internal.settings.Units;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The reply of {@code GET /api/cluster}. A single node has no members. */
record ClusterView(@Nullable String leader, List<MemberView> members) {
    static final ClusterView SINGLE_NODE = new ClusterView(null, List.of());

    /**
     * One member.
     *
     * @param lag in bytes of the log, or null if it is unknown
     * @param problems each is a clause about this member, for an operator
     */
    record MemberView(
            String address, String state, @Nullable Long lag, List<String> problems) {
        boolean votes() {
            return state.equals("leader") || state.equals("follower");
        }
    }

    static ClusterView of(ClusterStatus status) {
        return new ClusterView(
                status.leader(),
                status.members().stream()
                        .map(member -> new MemberView(
                                member.address(),
                                Units.show(member.state()),
                                member.lag(),
                                Stream.ofNullable(member.problem()).toList()))
                        .toList());
    }
}
