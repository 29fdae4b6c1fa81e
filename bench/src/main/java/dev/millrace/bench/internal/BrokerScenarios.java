package dev.millrace.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bench.internal.MeasuredBroker.Ability;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Repository;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import dev.millrace.testkit.load.Load;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** From publishers to subscribers, with no database. */
final class BrokerScenarios {
    private static final int LATENCY_RATE = 10_000;

    private final Setup setup;

    BrokerScenarios(Setup setup) {
        this.setup = setup;
    }

    /** The load that most scenarios start from. */
    static Load hundredToOne(int port) {
        return Load.to(port).publishers(100).subscribers(1);
    }

    List<Scenario> all() {
        return List.of(
                throughput("qos1", "QoS 1, 100 publishers to 1 subscriber", load -> load),
                throughput("qos0", "QoS 0, 100 publishers to 1 subscriber", load -> load.qos(0)),
                throughput("qos2", "QoS 2, 100 publishers to 1 subscriber", load -> load.qos(2), Ability.QOS_2),
                new Scenario(
                        "fanout",
                        "QoS 0, 1 publisher to 200 subscribers",
                        Unit.DELIVERIES,
                        entrants(load -> load.qos(0).publishers(1).subscribers(200))),
                throughput(
                        "clients",
                        "QoS 1, 1,000 publishers with one in flight each, no subscriber",
                        load -> load.publishers(setup.size(1000)).window(1).subscribers(0)),
                single(),
                latency(),
                throughput("mqtt5", "QoS 1 over MQTT 5, 100 to 1", Load::mqtt5, Ability.MQTT_5),
                throughput(
                        "persistent",
                        "QoS 1, 100 to 1 persistent subscriber",
                        load -> load.persistentSubscribers("bench")),
                tls(),
                slowDisk());
    }

    private Scenario throughput(String name, String title, UnaryOperator<Load> shape, Ability... needs) {
        return new Scenario(name, title, Unit.MESSAGES, entrants(shape, needs));
    }

    private List<Entrant> entrants(UnaryOperator<Load> shape, Ability... needs) {
        return setup.brokers().stream()
                .filter(broker -> broker.abilities().containsAll(List.of(needs)))
                .map(broker ->
                        broker.entrant(running -> new Throughput(setup, shape.apply(hundredToOne(running.port())))))
                .toList();
    }

    private Scenario single() {
        List<Entrant> entrants =
                new ArrayList<>(entrants(load -> load.publishers(1).window(1).subscribers(0)));
        entrants.add(new Entrant("Bare append and sync", resources -> {
            Path file = resources.own(Scratch.create("sync")).path().resolve("file");
            return () -> Unchecked.get(() -> syncsPerSecond(file));
        }));
        return new Scenario(
                "single", "QoS 1, one publisher with one in flight, no subscriber", Unit.MESSAGES, entrants);
    }

    private double syncsPerSecond(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            Stopwatch watch = Stopwatch.start();
            int syncs = 0;
            for (; watch.seconds() < setup.seconds(); syncs++) {
                channel.write(UTF_8.encode(Load.reading(0, syncs)));
                channel.force(false);
            }
            return syncs / watch.seconds();
        }
    }

    private Scenario latency() {
        int each = (int) Math.ceil(LATENCY_RATE * setup.seconds() / 100);
        List<Entrant> entrants = setup.brokers().stream()
                .map(broker -> broker.entrant(running -> {
                    // The fixed rate alone would take minutes to get a JVM's code compiled.
                    new Throughput(setup, hundredToOne(running.port())).warmUp();
                    Load load = hundredToOne(running.port()).messagesEach(each).rate(LATENCY_RATE);
                    return () -> load.run().orFail().latencyMillis(0.99);
                }))
                .toList();
        return new Scenario(
                "latency", "p99 delivery at 10,000 messages/s, QoS 1, 100 to 1", Unit.MILLISECONDS, entrants);
    }

    private Scenario tls() {
        return new Scenario(
                "tls",
                "QoS 1 over TLS, 100 to 1",
                Unit.MESSAGES,
                List.of(
                        overTls("Millrace", (resources, identity) -> {
                            int port = Ports.free();
                            Brokers.millrace(resources)
                                    .setting("broker.tls_enabled", "true")
                                    .setting("broker.tls_listen_addr", Ports.HOST + ":" + port)
                                    .setting(
                                            "broker.tls_cert_file",
                                            identity.certificate().toString())
                                    .setting(
                                            "broker.tls_key_file",
                                            identity.key().toString())
                                    .start();
                            return port;
                        }),
                        overTls(
                                "Mosquitto",
                                (resources, identity) -> Brokers.mosquitto(
                                                resources,
                                                "certfile " + identity.certificate(),
                                                "keyfile " + identity.key())
                                        .port())));
    }

    private Entrant overTls(String name, BiFunction<Resources, Identity, Integer> start) {
        return new Entrant(name, resources -> {
            Authority authority =
                    Authority.create(resources.own(Scratch.create("tls")).path(), "bench");
            int port = start.apply(resources, authority.server(KeyType.EC));
            return new Throughput(setup, hundredToOne(port).tls(authority.clientContext()));
        });
    }

    private Scenario slowDisk() {
        Function<MeasuredBroker.Running, Trial> trial =
                running -> new Throughput(setup, hundredToOne(running.port()).publishers(setup.size(1000)));
        Entrant slow = new Entrant("Millrace, slow disk", resources -> {
            String library = resources
                    .own(Scratch.create("slow-sync"))
                    .path()
                    .resolve("slow_sync.so")
                    .toString();
            String source = Repository.root().resolve("bench/slow_sync.c").toString();
            Command.of("cc", "-shared", "-fPIC", "-o", library, source).run().orFail();
            return trial.apply(Brokers.running(Brokers.millrace(resources)
                    .environment("LD_PRELOAD", library)
                    .start()));
        });
        return new Scenario(
                "slow-disk",
                "QoS 1, 1,000 to 1, with 10 ms added to each sync",
                Unit.MESSAGES,
                List.of(slow, Brokers.MILLRACE.entrant(trial), Brokers.MOSQUITTO.entrant(trial)));
    }
}
