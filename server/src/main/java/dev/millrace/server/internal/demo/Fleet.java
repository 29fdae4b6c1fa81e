package dev.millrace.server.internal.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt3.Mqtt3AsyncClient;
import com.hivemq.client.mqtt.mqtt3.Mqtt3Client;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.demo.Simulated.Packet;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The simulated devices, each connected over MQTT under a login with its own profile. */
public final class Fleet implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);
    private static final int PATIENCE_SECONDS = 60;

    private record Connected(Simulated device, Mqtt3AsyncClient client) {}

    private final List<Connected> fleet;
    private final Set<String> disconnected = new HashSet<>();
    private long second;

    private Fleet(List<Connected> fleet) {
        this.fleet = fleet;
    }

    /** Returns once every device has announced itself. */
    public static Fleet connect(NodeClient api, InetSocketAddress broker) {
        // In parallel, since hashing and checking the passwords is most of the demo's start.
        return new Fleet(
                Stream.concat(Household.all().stream(), Stream.of(Factory.line(), Gateway.device()))
                        .toList()
                        .parallelStream()
                        .map(device -> connect(device, api, broker))
                        .toList());
    }

    /** Adds the integrations that shape the gateway's batches. */
    public static void integrate(NodeClient api, AlertReceiver alerts) {
        api.send("POST", "/api/integrations", Gateway.table());
        api.send("POST", "/api/integrations", Gateway.alert(alerts.url()));
    }

    private static Connected connect(Simulated device, NodeClient api, InetSocketAddress broker) {
        String password = UUID.randomUUID().toString();
        api.send(
                "POST",
                "/api/broker/logins",
                Map.of("name", device.login(), "password", password, "profile", device.profile()));
        Mqtt3AsyncClient client = Mqtt3Client.builder()
                .identifier(device.login())
                .serverAddress(broker)
                .simpleAuth()
                .username(device.login())
                .password(password.getBytes(UTF_8))
                .applySimpleAuth()
                .buildAsync();
        try {
            await(client.connect().thenCompose(accepted -> publish(client, device.announcements())));
        } catch (CompletionException e) {
            throw new MillraceException("The device " + device.login() + " could not connect: " + e.getMessage(), e);
        }
        return new Connected(device, client);
    }

    /** Has every device send its next values, and waits for the acknowledgements. To be called once a second. */
    public void report() {
        for (Connected each : fleet) {
            try {
                await(publish(each.client(), each.device().reports().apply(second)));
            } catch (CompletionException e) {
                // Someone who tries the API may disconnect it, or remove its login.
                if (disconnected.add(each.device().login())) {
                    LOG.warn(
                            "The device {} is no longer connected",
                            each.device().login());
                }
            }
        }
        second++;
    }

    private static CompletableFuture<Void> publish(Mqtt3AsyncClient client, List<Packet> packets) {
        return CompletableFuture.allOf(packets.stream()
                .map(packet -> client.publishWith()
                        .topic(packet.topic())
                        .payload(packet.payload())
                        .qos(MqttQos.AT_LEAST_ONCE)
                        .retain(packet.retain())
                        .send())
                .toArray(CompletableFuture<?>[]::new));
    }

    private static void await(CompletableFuture<?> step) {
        step.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
    }

    @Override
    public void close() {
        // It fails only for a client that is already gone.
        fleet.forEach(each -> await(each.client().disconnect().exceptionally(gone -> null)));
    }
}
