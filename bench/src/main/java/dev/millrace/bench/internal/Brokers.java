package dev.millrace.bench.internal;

import static dev.millrace.bench.internal.MeasuredBroker.Ability.MQTT_5;
import static dev.millrace.bench.internal.MeasuredBroker.Ability.OWN_PROCESS;
import static dev.millrace.bench.internal.MeasuredBroker.Ability.QOS_2;

import dev.millrace.bench.internal.MeasuredBroker.Running;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Repository;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Millrace with its defaults, and each peer with the limits lifted that would make it drop or throttle the load. */
final class Brokers {
    private static final List<String> MOSQUITTO_SETTINGS =
            List.of("max_queued_messages 0", "max_inflight_messages 1000", "set_tcp_nodelay true");

    static final MeasuredBroker MILLRACE = new MeasuredBroker(
            "Millrace",
            "yes",
            "defaults; history off unless stated",
            Set.of(MQTT_5, QOS_2, OWN_PROCESS),
            resources -> running(millrace(resources).start()));

    static final MeasuredBroker MOSQUITTO = new MeasuredBroker(
            "Mosquitto",
            "no",
            String.join(", ", MOSQUITTO_SETTINGS),
            Set.of(MQTT_5, QOS_2, OWN_PROCESS),
            resources -> mosquitto(resources));

    static final Map<String, MeasuredBroker> PEERS = peers();

    private Brokers() {}

    private static Map<String, MeasuredBroker> peers() {
        Map<String, MeasuredBroker> peers = new LinkedHashMap<>();
        peers.put("mosquitto", MOSQUITTO);
        peers.put(
                "nats",
                new MeasuredBroker(
                        "NATS", "no", "its MQTT listener, JetStream on disk", Set.of(OWN_PROCESS), Brokers::nats));
        peers.put(
                "hivemq",
                new MeasuredBroker(
                        "HiveMQ CE",
                        "no",
                        "embedded, max-queue-size 1000000, server-receive-maximum 1000",
                        Set.of(MQTT_5, QOS_2, OWN_PROCESS),
                        Brokers::hiveMq));
        peers.put(
                "moquette",
                new MeasuredBroker(
                        "Moquette",
                        "no",
                        "session_queue_size 100000, buffer_flush_millis 0",
                        Set.of(QOS_2, OWN_PROCESS),
                        Brokers::moquette));
        return peers;
    }

    static MeasuredBroker onPort(String name, int port) {
        return new MeasuredBroker(
                name, "not known", "started by hand", Set.of(MQTT_5, QOS_2), resources -> new Running(port, null));
    }

    /** A node with history off, not yet started. */
    static MillraceProcess millrace(Resources resources) {
        return resources.own(MillraceProcess.create()).setting("history.enabled", "false");
    }

    static Running running(MillraceProcess node) {
        return new Running(node.mqttPort(), node.process());
    }

    static Running mosquitto(Resources resources, String... moreSettings) {
        String[] settings = Stream.concat(MOSQUITTO_SETTINGS.stream(), Stream.of(moreSettings))
                .toArray(String[]::new);
        Mosquitto mosquitto = resources.own(Mosquitto.start(settings));
        return new Running(mosquitto.port(), mosquitto.process());
    }

    private static Running nats(Resources resources) {
        Scratch home = resources.own(Scratch.create("nats"));
        int port = Ports.free();
        home.write("nats.conf", """
                server_name: bench
                listen: "127.0.0.1:%d"
                jetstream { store_dir: "data" }
                mqtt { listen: "127.0.0.1:%d" }
                """.formatted(Ports.free(), port));
        return start(
                resources, Command.program("nats-server", "-c", "nats.conf").directory(home.path()), port);
    }

    private static Running hiveMq(Resources resources) {
        Scratch home = resources.own(Scratch.create("hivemq"));
        int port = Ports.free();
        home.write("config.xml", """
                <?xml version="1.0"?>
                <hivemq>
                  <listeners>
                    <tcp-listener><port>%d</port><bind-address>127.0.0.1</bind-address></tcp-listener>
                  </listeners>
                  <mqtt>
                    <queued-messages><max-queue-size>1000000</max-queue-size></queued-messages>
                    <receive-maximum><server-receive-maximum>1000</server-receive-maximum></receive-maximum>
                  </mqtt>
                  <anonymous-usage-statistics><enabled>false</enabled></anonymous-usage-statistics>
                </hivemq>
                """.formatted(port));
        Command command = javaPeer("hivemq", home)
                // The same openings that its own start script makes.
                .arguments(Stream.of(
                                "java.base/java.lang",
                                "java.base/java.nio",
                                "java.base/sun.nio.ch",
                                "java.base/jdk.internal.misc",
                                "jdk.management/com.sun.management.internal")
                        .map(opened -> "--add-opens=" + opened + "=ALL-UNNAMED")
                        .toArray(String[]::new))
                .arguments(HiveMqMain.class.getName());
        return start(resources, command, port);
    }

    private static Running moquette(Resources resources) {
        Scratch home = resources.own(Scratch.create("moquette"));
        int port = Ports.free();
        Unchecked.run(() -> Files.createDirectory(home.path().resolve("config")));
        home.write("config/moquette.conf", """
                host 127.0.0.1
                port %d
                websocket_port disabled
                allow_anonymous true
                session_queue_size 100000
                buffer_flush_millis 0
                telemetry_enabled false
                """.formatted(port));
        return start(
                resources,
                javaPeer("moquette", home).arguments("-Dmoquette.path=.", "io.moquette.broker.Server"),
                port);
    }

    private static Command javaPeer(String name, Scratch home) {
        Path bench = Repository.root().resolve("bench");
        Path pom = bench.resolve("peers/" + name + ".xml");
        Path classpath = bench.resolve("target/" + name + ".classpath");
        if (classpath.toFile().lastModified() < pom.toFile().lastModified()) {
            Command.of("mvn", "--batch-mode", "--quiet", "--file", pom.toString(), "-Dmdep.outputFile=" + classpath)
                    .arguments(
                            "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                            "-Dmdep.regenerateFile")
                    .start()
                    .awaitExit(Duration.ofMinutes(15))
                    .orFail();
        }
        String libraries = Unchecked.get(() -> Files.readString(classpath));
        // With no other name to resolve, a peer cannot report home even if a new version renames the switch.
        Path hosts = home.write(
                "hosts",
                "127.0.0.1 localhost " + Command.of("uname", "-n").run().orFail());
        return Command.java("-Djdk.net.hosts.file=" + hosts, "-Djava.io.tmpdir=" + home.path())
                .arguments("-cp", libraries + File.pathSeparator + bench.resolve("target/classes"))
                .directory(home.path());
    }

    private static Running start(Resources resources, Command command, int port) {
        ChildProcess process = resources.own(command.start());
        process.awaitPort(port);
        return new Running(port, process);
    }
}
