package dev.millrace.broker.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.Mqtt5ClientBuilder;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.listener.ListenerSettings;
import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.log.internal.FileDisk;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogSettings;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Ports;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.eclipse.paho.mqttv5.client.MqttConnectionOptions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients that share no code with the broker or with each other, on real sockets. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OutsideClientsTest {
    enum Transport {
        TCP,
        SSL,
        WS,
        WSS;

        boolean secure() {
            return this == SSL || this == WSS;
        }

        boolean webSocket() {
            return this == WS || this == WSS;
        }
    }

    private final Map<Transport, Integer> ports = new EnumMap<>(Transport.class);
    private Authority authority;
    private Log log;
    private BrokerNode node;

    @BeforeAll
    void start(@TempDir Path directory) {
        authority = Authority.create(directory, "authority");
        Identity server = authority.server(KeyType.EC);
        ServerTlsFiles tls = new ServerTlsFiles(server.certificate(), server.key(), null);
        log = Log.open(
                FileDisk.open(directory.resolve("log")), InstantSource.system(), new Random(), LogSettings.DEFAULTS);
        log.startWriter();
        node = BrokerNode.start(log, InstantSource.system(), BrokerSettings.DEFAULTS, new Users("", true));
        for (Transport transport : Transport.values()) {
            ListenerSettings listener = new ListenerSettings(
                    transport.name(), Ports.address(0), transport.webSocket(), transport.secure() ? tls : null);
            ports.put(transport, node.listen(listener).getPort());
        }
    }

    @AfterAll
    void stop() {
        node.close();
        log.close();
    }

    private String uri(Transport transport) {
        return transport.name().toLowerCase(Locale.ROOT) + "://" + Ports.HOST + ":" + ports.get(transport);
    }

    private Mqtt5BlockingClient hiveMq(Transport transport) throws Exception {
        Mqtt5ClientBuilder builder =
                Mqtt5Client.builder().serverHost(Ports.HOST).serverPort(ports.get(transport));
        if (transport.webSocket()) {
            builder = builder.webSocketConfig().serverPath("mqtt").applyWebSocketConfig();
        }
        if (transport.secure()) {
            KeyStore roots = KeyStore.getInstance(KeyStore.getDefaultType());
            roots.load(null);
            try (InputStream pem = Files.newInputStream(authority.certificate())) {
                roots.setCertificateEntry(
                        "root", CertificateFactory.getInstance("X.509").generateCertificate(pem));
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(roots);
            builder = builder.sslConfig().trustManagerFactory(trust).applySslConfig();
        }
        Mqtt5BlockingClient client = builder.buildBlocking();
        client.connect();
        return client;
    }

    @ParameterizedTest
    @CsvSource({"TCP, 3", "TCP, 4", "SSL, 4", "WS, 4", "WSS, 4"})
    void pahoResumesASessionAndGetsWhatWasQueued(Transport transport, int protocolLevel) throws Exception {
        String name = "paho-" + transport + protocolLevel;
        MqttConnectOptions options = new MqttConnectOptions();
        options.setMqttVersion(protocolLevel);
        options.setCleanSession(false);
        options.setSocketFactory(transport.secure() ? authority.clientContext().getSocketFactory() : null);
        BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        try (MqttClient client = new MqttClient(uri(transport), name, new MemoryPersistence())) {
            client.connect(options);
            client.subscribe(name + "/+", 2, (topic, message) -> heard.add(message + "@" + message.getQos()));
            for (int qos = 0; qos <= 2; qos++) {
                client.publish(name + "/live", "live".getBytes(UTF_8), qos, false);
                assertThat(heard.take()).isEqualTo("live@" + qos);
            }
            client.disconnect();

            MosquittoClients.publish(ports.get(Transport.TCP), "-t", name + "/away", "-m", "queued", "-q", "1")
                    .orFail();
            client.connect(options);

            assertThat(heard.take()).isEqualTo("queued@1");
            client.disconnect();
        }
    }

    @ParameterizedTest
    @EnumSource
    void hiveMqHearsPaho5WithItsPropertiesAndSeveralRetainedMegabytes(Transport transport) throws Exception {
        String topic = "large/" + transport;
        byte[] payload = new byte[3 << 20];
        new Random(0).nextBytes(payload);
        var properties = new org.eclipse.paho.mqttv5.common.packet.MqttProperties();
        properties.setResponseTopic("reply");
        properties.setUserProperties(Stream.of("2", "1", "2")
                .map(value -> new org.eclipse.paho.mqttv5.common.packet.UserProperty("k", value))
                .toList());
        MqttConnectionOptions options = new MqttConnectionOptions();
        options.setSocketFactory(transport.secure() ? authority.clientContext().getSocketFactory() : null);
        var paho = new org.eclipse.paho.mqttv5.client.MqttClient(uri(transport), "paho5", null);
        paho.connect(options);
        paho.publish(topic, new org.eclipse.paho.mqttv5.common.MqttMessage(payload, 2, true, properties));
        paho.disconnect();
        paho.close();

        Mqtt5BlockingClient hive = hiveMq(transport);
        try (var publishes = hive.publishes(MqttGlobalPublishFilter.ALL)) {
            hive.subscribeWith().topicFilter(topic).qos(MqttQos.EXACTLY_ONCE).send();
            Mqtt5Publish heard = publishes.receive();

            assertThat(heard.getPayload()).contains(ByteBuffer.wrap(payload));
            assertThat(heard.isRetain()).isTrue();
            assertThat(heard.getResponseTopic().orElseThrow()).hasToString("reply");
            assertThat(heard.getUserProperties().asList())
                    .map(property -> property.getValue().toString())
                    .containsExactly("2", "1", "2");

            hive.publishWith()
                    .topic(topic)
                    .qos(MqttQos.AT_LEAST_ONCE)
                    .retain(true)
                    .send();
            assertThat(publishes.receive().getPayload()).isEmpty();
        } finally {
            hive.disconnect();
        }
    }

    @ParameterizedTest
    @CsvSource({"TCP, mqttv31", "TCP, mqttv311", "TCP, mqttv5", "SSL, mqttv311", "SSL, mqttv5"})
    void mosquittosClientsTalkAndLeaveAWill(Transport transport, String version) {
        int port = ports.get(transport);
        String topic = "mosquitto/" + transport + "/" + version;
        List<String> common = new ArrayList<>(List.of("-V", version, "-t", topic, "-q", "2"));
        if (transport.secure()) {
            common.addAll(List.of("--cafile", authority.certificate().toString()));
        }
        try (var subscriber = MosquittoClients.subscribe(port, with(common))) {
            MosquittoClients.publish(port, with(common, "-m", "hello")).orFail();
            subscriber.awaitMessages(1);
            MosquittoClients.subscribe(port, with(common, "--will-topic", topic, "--will-payload", "gone"))
                    .close();

            assertThat(subscriber.awaitMessages(2)).containsExactly(topic + " hello", topic + " gone");
        }
    }

    private static String[] with(List<String> common, String... more) {
        return Stream.concat(common.stream(), Stream.of(more)).toArray(String[]::new);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mqttv31", "mqttv311", "mqttv50"})
    void aMosquittoBridgesBothWaysWithNoLoopAndKeepsRetain(String version) {
        int ours = ports.get(Transport.TCP);
        String filter = version + "/#";
        MosquittoClients.publish(ours, "-t", version + "/ready", "-m", "yes", "-r", "-q", "1")
                .orFail();
        try (Mosquitto mosquitto = Mosquitto.start(
                        "allow_anonymous true",
                        "connection " + version,
                        "clientid " + version,
                        "address " + Ports.HOST + ":" + ours,
                        "bridge_protocol_version " + version,
                        "topic " + filter + " both 1");
                var here = MosquittoClients.subscribe(ours, "-t", filter, "-q", "1");
                var there = MosquittoClients.subscribe(mosquitto.port(), "-t", filter, "-q", "1")) {
            there.awaitMessages(1);
            List<String> expected = new ArrayList<>(List.of(version + "/ready yes"));
            // An echo would come before the next message, which takes the same way.
            for (int port : List.of(ours, mosquitto.port(), ours, mosquitto.port())) {
                String topic = version + "/" + expected.size();
                MosquittoClients.publish(port, "-t", topic, "-m", "m", "-r", "-q", "1")
                        .orFail();
                expected.add(topic + " m");
                here.awaitMessages(expected.size());
                there.awaitMessages(expected.size());
            }

            assertThat(here.messages()).isEqualTo(expected);
            assertThat(there.messages()).isEqualTo(expected);
            for (int port : List.of(ours, mosquitto.port())) {
                try (var late = MosquittoClients.subscribe(port, "-t", filter)) {
                    assertThat(late.awaitMessages(expected.size())).containsExactlyInAnyOrderElementsOf(expected);
                }
            }
        }
    }
}
