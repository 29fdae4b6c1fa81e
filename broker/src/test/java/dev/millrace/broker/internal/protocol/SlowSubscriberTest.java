package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.Limits;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.log.internal.LogSettings;
import io.netty.handler.codec.mqtt.MqttProperties.UserProperty;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A subscriber that stops reading a large message delays only itself. */
class SlowSubscriberTest {
    /** There is room for two of the messages below. */
    private final SimulatedBroker broker = Limits.broker(limits -> limits.heap = 24 << 20);

    /** No two stretches of it are alike. */
    private static String large(long seed) {
        byte[] bytes = new byte[1_600_000];
        new Random(seed).nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    private SimulatedClient subscriber(Hello hello, String topic, int qos) {
        SimulatedClient client = broker.connect(hello);
        client.subscribe(topic, qos);
        return client;
    }

    private static void assertReceived(SimulatedClient client, String payload) {
        assertThat(client.payloads().stream().map(payload::equals)).containsExactly(true);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void othersWaitHalfASecondAndTheStalledGetTheRestLater(int qos) {
        SimulatedClient publisher = broker.connect("publisher");
        SimulatedClient healthy = subscriber(Hello.v5("healthy"), "own", qos);
        List<SimulatedClient> stalled =
                List.of(subscriber(Hello.v5("a"), "t/0", qos), subscriber(Hello.v311("b"), "t/1", qos));
        for (int i = 0; i < 2; i++) {
            stalled.get(i).stallAfter(500_000);
            publisher.publish("t/" + i, large(i), qos, new UserProperty("name", "x".repeat(60_000)));
        }

        publisher.publish("own", "y".repeat(100_000), qos);
        assertThat(healthy.messages()).as("a medium one").hasSize(1);
        publisher.publish("own", large(2), qos);
        assertThat(healthy.messages()).as("while the memory is taken").isEmpty();
        broker.pass(Duration.ofMillis(500));
        assertReceived(healthy, large(2));

        broker.pass(Duration.ofSeconds(20));
        stalled.forEach(client -> client.stall(false));
        broker.settle();
        assertReceived(stalled.get(0), large(0));
        assertReceived(stalled.get(1), large(1));
        assertThat(stalled).noneMatch(SimulatedClient::isClosed);
    }

    @Test
    void oneThatTricklesKeepsNobodyWaitingEither() {
        SimulatedClient publisher = broker.connect("publisher");
        SimulatedClient healthy = subscriber(Hello.v5("healthy"), "own", 1);
        List<SimulatedClient> slow = List.of(subscriber(Hello.v5("a"), "t/0", 1), subscriber(Hello.v5("b"), "t/1", 1));
        for (int i = 0; i < 2; i++) {
            slow.get(i).stallAfter(1);
            publisher.publish("t/" + i, large(i), 1);
        }
        publisher.publish("own", large(2), 1);

        for (int ticks = 1; ticks <= 40; ticks++) {
            slow.forEach(client -> client.stallAfter(1));
            broker.pass(Duration.ofMillis(Engine.TICK_MILLIS));
            if (ticks == 4) {
                assertReceived(healthy, large(2));
            }
        }

        assertReceived(slow.get(0), large(0));
        assertReceived(slow.get(1), large(1));
    }

    @Test
    void oneWhoseMessageHasLeftTheLogMeanwhileIsDisconnected() {
        broker.logSettings = new LogSettings(32 << 20, Duration.ofDays(7), LogSettings.WhenFull.REFUSE);
        broker.crashAndRestart();
        SimulatedClient publisher = broker.connect("publisher");
        SimulatedClient healthy = subscriber(Hello.v5("healthy"), "own", 1);
        SimulatedClient stalled = subscriber(Hello.v5("stalled"), "t", 0);
        String huge = "x".repeat(4 << 20);
        stalled.stallAfter(1);
        publisher.publish("t", huge, 0);

        for (int i = 0; i < 12; i++) {
            publisher.publish("own", huge, 1);
            broker.pass(Duration.ofMillis(500));
            assertReceived(healthy, huge);
        }
        stalled.stall(false);
        broker.settle();

        assertThat(stalled.isClosed()).isTrue();
        assertThat(stalled.messages()).isEmpty();
    }

    @Test
    void whenTheirSocketsAloneHoldAllTheMemoryTheStalledAreDisconnected() {
        SimulatedClient publisher = broker.connect("publisher");
        SimulatedClient healthy = subscriber(Hello.v5("healthy"), "own", 1);
        String medium = "x".repeat(120_000);
        List<SimulatedClient> stalled = IntStream.range(0, 14)
                .mapToObj(i -> subscriber(Hello.v5("s" + i).persistent(), "t/" + i, 1))
                .toList();
        for (int i = 0; i < stalled.size(); i++) {
            stalled.get(i).takeNothing();
            publisher.publish("t/" + i, medium, 1);
        }

        publisher.publish("own", medium, 1);
        broker.pass(Duration.ofMillis(1500));
        assertThat(stalled).noneMatch(SimulatedClient::isClosed);
        broker.pass(Duration.ofMillis(750));

        assertReceived(healthy, medium);
        assertThat(stalled.get(0).isClosed()).isTrue();
        assertReceived(broker.connect(Hello.v5("s0").persistent()), medium);
    }
}
