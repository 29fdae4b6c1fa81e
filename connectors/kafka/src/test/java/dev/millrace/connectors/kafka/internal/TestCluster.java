package dev.millrace.connectors.kafka.internal;

import static org.awaitility.Awaitility.await;

import dev.millrace.connectors.contract.internal.Feed;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KafkaServer;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The one Kafka that this module's tests share. Beside plaintext it listens for SASL, with TLS and without. */
final class TestCluster {
    static final String ODD_PASSWORD = "a \"b\\;c";
    static final int SECURE_PORT = Ports.free();
    static final int BARE_LOGIN_PORT = Ports.free();
    private static final Scratch SCRATCH = Scratch.create("kafka-tls");
    static final Authority AUTHORITY = Authority.create(SCRATCH.path(), "authority");
    static final KafkaServer SERVER = start();
    static final Admin ADMIN = Admin.create(Map.of("bootstrap.servers", SERVER.address()));

    private TestCluster() {}

    private static KafkaServer start() {
        Identity identity = AUTHORITY.server(KeyType.EC, "127.0.0.1");
        Path keys = SCRATCH.write(
                "keys.pem",
                Unchecked.get(() -> Files.readString(identity.key()) + Files.readString(identity.certificate())));
        KafkaServer server = KafkaServer.withListener(
                "SASL_SSL://" + Ports.HOST + ":" + SECURE_PORT + ",SASL_PLAINTEXT://" + Ports.HOST + ":"
                        + BARE_LOGIN_PORT,
                "ssl.keystore.type=PEM",
                "ssl.keystore.location=" + keys,
                "listener.name.sasl_plaintext.sasl.enabled.mechanisms=PLAIN",
                "listener.name.sasl_plaintext.plain.sasl.jaas.config="
                        + "org.apache.kafka.common.security.plain.PlainLoginModule required user_bare='bare';",
                "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
                "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config="
                        + "org.apache.kafka.common.security.scram.ScramLoginModule required;",
                "listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule"
                        + " required user_loader='" + ODD_PASSWORD.replace("\\", "\\\\\\\\") + "';");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.close();
            SCRATCH.close();
        }));
        return server;
    }

    static Feed newFeed(int partitions) {
        return newFeed(partitions, Map.of());
    }

    static Feed newFeed(int partitions, Map<String, String> settings) {
        String topic = "t" + UUID.randomUUID();
        create(topic, partitions, settings);
        return new Feed(
                "kafka+mqb://" + SERVER.address() + "?group_id=g" + topic,
                topic,
                payloads -> send(IntStream.range(0, payloads.size())
                        .mapToObj(i -> new ProducerRecord<byte[], byte[]>(topic, i % partitions, null, payloads.get(i)))
                        .toList()));
    }

    static void create(String topic, int partitions, Map<String, String> settings) {
        Unchecked.run(() -> ADMIN.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
                .all()
                .get());
        await().atMost(ChildProcess.PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .ignoreExceptions()
                .until(() -> ADMIN.describeTopics(List.of(topic))
                        .allTopicNames()
                        .get()
                        .containsKey(topic));
    }

    static Producer<byte[], byte[]> producer(Map<String, Object> more) {
        Map<String, Object> settings = new HashMap<>(more);
        settings.put("bootstrap.servers", SERVER.address());
        settings.put("max.in.flight.requests.per.connection", 1);
        return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }

    static void send(List<ProducerRecord<byte[], byte[]>> records) {
        try (Producer<byte[], byte[]> producer = producer(Map.of())) {
            records.stream().map(producer::send).toList().forEach(result -> Unchecked.get(result::get));
        }
    }
}
