package dev.millrace.server.internal.cluster;

import dev.millrace.cluster.internal.MemberLink;
import dev.millrace.cluster.internal.MemberPort;
import dev.millrace.cluster.internal.RunningCluster;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.metrics.Samples;
import dev.millrace.server.internal.relay.MemberPorts;
import java.io.IOException;
import java.time.Duration;

/**
 * Takes an operator's orders to the leader, from any member. They do not go by the relay, which a change of leader ends
 * before it could carry the answer.
 */
public final class ClusterControl {
    private static final String SERVICE = "orders";
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private enum Order {
        STEP_DOWN,
        REPLACE
    }

    private enum Result {
        DONE,
        REFUSED,
        FAILED
    }

    private final RunningCluster cluster;
    private final MemberPort port;
    private final MemberPorts ports;

    public ClusterControl(RunningCluster cluster, MemberPort port, MemberPorts ports) {
        this.cluster = cluster;
        this.port = port;
        this.ports = ports;
        port.serve(SERVICE, (caller, link) -> answer(link));
    }

    ClusterView view() {
        return ClusterView.of(cluster.status());
    }

    /** Returns the new leader. */
    String stepDown() {
        return give(Order.STEP_DOWN, "");
    }

    void replace(String member) {
        give(Order.REPLACE, member);
    }

    private String give(Order order, String member) {
        String leader = cluster.status().leader();
        if (leader == null) {
            throw new MillraceException(
                    "The cluster has no leader, and needs one for this. Start a majority of its members.");
        }
        if (leader.equals(port.settings().address())) {
            return carryOut(order, member);
        }
        try (MemberLink link = port.connect(leader, SERVICE)) {
            link.readTimeout(PATIENCE);
            link.out().writeUTF(order.name());
            link.out().writeUTF(member);
            link.out().flush();
            Result result = Result.valueOf(link.in().readUTF());
            String text = link.in().readUTF();
            return switch (result) {
                case DONE -> text;
                case REFUSED -> throw new InvalidInputException(text);
                case FAILED -> throw new MillraceException(text);
            };
        } catch (IOException e) {
            throw new MillraceException(
                    "The leader, " + leader + ", did not answer: " + Failures.reason(e)
                            + ". See millrace cluster status for what became of it.",
                    e);
        }
    }

    private void answer(MemberLink link) throws IOException {
        Order order = Order.valueOf(link.in().readUTF());
        String member = link.in().readUTF();
        Result result = Result.DONE;
        String text;
        try {
            text = carryOut(order, member);
        } catch (MillraceException e) {
            result = e instanceof InvalidInputException ? Result.REFUSED : Result.FAILED;
            text = String.valueOf(e.getMessage());
        }
        link.out().writeUTF(result.name());
        link.out().writeUTF(text);
        link.out().flush();
    }

    private String carryOut(Order order, String member) {
        if (order == Order.STEP_DOWN) {
            return cluster.stepDown();
        }
        cluster.replace(member);
        return "";
    }

    public void sample(Samples samples) {
        ClusterView view = view();
        samples.gauge(
                "millrace_cluster_leading",
                "1 on the member that leads.",
                port.settings().address().equals(view.leader()) ? 1 : 0);
        samples.gauge(
                "millrace_cluster_serving",
                "1 while a device that connects to this member reaches a leader.",
                ports.isServing() ? 1 : 0);
        samples.gauge(
                "millrace_cluster_relayed_connections",
                "Devices whose connections this member relays to the leader.",
                ports.relayedDevices());
        for (ClusterView.MemberView member : view.members()) {
            String[] label = {"member", member.address()};
            samples.gauge(
                    "millrace_cluster_member_up", "1 while a member leads or follows.", member.votes() ? 1 : 0, label);
            samples.gauge(
                    "millrace_cluster_member_problems",
                    "How many problems the cluster's status names for a member.",
                    member.problems().size(),
                    label);
            samples.gauge(
                    "millrace_cluster_member_database_lag",
                    "Transactions that a member's embedded database has yet to make.",
                    member.databaseLag(),
                    label);
            Long lag = member.lag();
            if (lag != null) {
                samples.gauge("millrace_cluster_member_lag_bytes", "How much of the log a member lacks.", lag, label);
            }
        }
    }
}
