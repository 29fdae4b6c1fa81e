package dev.millrace.server.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.Ports;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A node in this process, for a browser to look at, with devices to publish to it. */
final class ConsoleNode implements AutoCloseable {
    private static final String TOKEN = "console-token";
    private static final String PASSWORD = "secret";

    final Api api;
    private final Node node;
    private final int httpPort;
    private final Map<String, Mqtt5BlockingClient> devices = new HashMap<>();

    ConsoleNode(Path data, String history) {
        node = Node.start(Settings.load(
                null,
                Map.of(
                        "MILLRACE_DATA_DIR",
                        data.toString(),
                        "MILLRACE_HTTP_LISTEN_ADDR",
                        Ports.HOST + ":0",
                        "MILLRACE_HTTP_TOKEN",
                        TOKEN,
                        "MILLRACE_BROKER_LISTEN_ADDR",
                        Ports.HOST + ":0",
                        "MILLRACE_HISTORY_TO",
                        history)));
        httpPort = URI.create(node.running().url()).getPort();
        api = new Api(httpPort, TOKEN);
    }

    void signIn(Browser browser) {
        browser.signIn(api, httpPort);
    }

    int mqttPort() {
        return node.listeners().get("mqtt").getPort();
    }

    void create(String path, Map<String, ?> body) {
        api.post(path, Json.MAPPER.writeValueAsString(body)).orFail();
    }

    void publish(String topic, String... payloads) {
        publishAs("owner", topic, payloads);
    }

    /** The login is made if need be, and its client has its name for an id. */
    void publishAs(String login, String topic, String... payloads) {
        Mqtt5BlockingClient device = devices.computeIfAbsent(login, this::connect);
        for (String payload : payloads) {
            device.publishWith()
                    .topic(topic)
                    .payload(payload.getBytes(UTF_8))
                    .qos(MqttQos.AT_LEAST_ONCE)
                    .send();
        }
    }

    private Mqtt5BlockingClient connect(String login) {
        create("/api/broker/logins", Map.of("name", login, "password", PASSWORD, "profile", "full"));
        Mqtt5BlockingClient device = Mqtt5Client.builder()
                .identifier(login)
                .serverHost(Ports.HOST)
                .serverPort(mqttPort())
                .buildBlocking();
        device.connectWith()
                .simpleAuth()
                .username(login)
                .password(PASSWORD.getBytes(UTF_8))
                .applySimpleAuth()
                .send();
        return device;
    }

    /** A device of that name, whose one entity is read from {@code <name>/state}. */
    void announce(String login, String name, String unit) {
        Map<String, Object> config = new TreeMap<>(Map.of(
                "name",
                "Reading",
                "state_topic",
                name + "/state",
                "unit_of_measurement",
                unit,
                "device",
                new TreeMap<>(Map.of("identifiers", List.of(name), "name", name))));
        publishAs(login, "homeassistant/sensor/" + name + "/config", Json.MAPPER.writeValueAsString(config));
    }

    @Override
    public void close() {
        devices.values().forEach(Mqtt5BlockingClient::disconnect);
        node.close();
    }
}
