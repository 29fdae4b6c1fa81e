package dev.millrace.bench.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.MillraceCluster;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Unchecked;
import dev.millrace.testkit.load.Load;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;

/** Three members, which share this machine's cores and its disk with each other and with the load. */
final class ClusterScenarios {
    private static final int SETTLING_MILLIS = 5000;
    private static final Duration RETRY = Duration.ofMillis(20);

    private final Setup setup;

    ClusterScenarios(Setup setup) {
        this.setup = setup;
    }

    List<Scenario> all() {
        return List.of(
                throughput(
                        "cluster-qos1",
                        "Three members: QoS 1, 100 publishers to 1 subscriber",
                        BrokerScenarios::hundredToOne),
                throughput(
                        "cluster-single",
                        "Three members: QoS 1, one publisher with one in flight, no subscriber",
                        port -> Load.to(port).publishers(1).window(1).subscribers(0)),
                new Scenario(
                        "cluster-memory",
                        "Three members: resident memory after 100 publishers",
                        Unit.MEGABYTES,
                        List.of(
                                memoryOf("The leader", 0),
                                memoryOf("A follower", 1),
                                Brokers.MILLRACE.entrant(node -> memory(node.port(), requireNonNull(node.process()))))),
                new Scenario(
                        "cluster-failover",
                        "Three members: from kill -9 of the leader to the next acknowledgement",
                        Unit.MILLISECONDS,
                        List.of(new Entrant("Through a follower", resources -> {
                            MillraceCluster cluster = start(resources);
                            return Trial.cold(() -> failover(cluster));
                        }))));
    }

    private static MillraceCluster start(Resources resources) {
        MillraceCluster cluster = resources.own(MillraceCluster.create());
        cluster.members().forEach(member -> member.setting("history.enabled", "false"));
        return cluster.start();
    }

    private static MillraceProcess afterLeader(MillraceCluster cluster, int steps) {
        return cluster.member((cluster.awaitWhole() + steps) % MillraceCluster.SIZE);
    }

    private Scenario throughput(String name, String title, IntFunction<Load> load) {
        BiFunction<String, Integer, Entrant> through = (label, steps) -> new Entrant(
                label,
                resources -> new Throughput(
                        setup, load.apply(afterLeader(start(resources), steps).mqttPort())));
        Function<MeasuredBroker.Running, Trial> alone = broker -> new Throughput(setup, load.apply(broker.port()));
        return new Scenario(
                name,
                title,
                Unit.MESSAGES,
                List.of(
                        through.apply("At the leader", 0),
                        through.apply("Through a follower", 1),
                        Brokers.MILLRACE.entrant(alone),
                        Brokers.MOSQUITTO.entrant(alone)));
    }

    private Entrant memoryOf(String label, int steps) {
        return new Entrant(label, resources -> {
            MillraceProcess member = afterLeader(start(resources), steps);
            return memory(member.mqttPort(), member.process());
        });
    }

    private Trial memory(int port, ChildProcess process) {
        return Trial.cold(() -> {
            BrokerScenarios.hundredToOne(port)
                    .messagesEach(setup.size(2000))
                    .run()
                    .orFail();
            Unchecked.run(() -> Thread.sleep(setup.size(SETTLING_MILLIS)));
            return process.residentBytes() / 1e6;
        });
    }

    private double failover(MillraceCluster cluster) {
        int leader = cluster.awaitWhole();
        int port = cluster.member((leader + 1) % MillraceCluster.SIZE).mqttPort();
        BrokerScenarios.hundredToOne(port).messagesEach(setup.size(200)).run().orFail();

        Load one = Load.to(port).publishers(1).messagesEach(1).subscribers(0);
        Stopwatch watch = Stopwatch.start();
        cluster.member(leader).kill();
        while (one.run().acknowledged() == 0) {
            if (watch.seconds() > ChildProcess.PATIENCE.toSeconds()) {
                throw new IllegalStateException("No other member has taken over.");
            }
            LockSupport.parkNanos(RETRY.toNanos());
        }
        double milliseconds = watch.seconds() * 1000;
        cluster.member(leader).start();
        return milliseconds;
    }
}
