package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.Limits;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.log.internal.LogSettings;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.IntegerProperty;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A device that retains without end is the one to be refused. */
class RetainedReserveTest {
    private static final int QUOTA_EXCEEDED = 0x97;

    /** Returns how many were acknowledged. */
    private static int flood(SimulatedClient client, String prefix) {
        int taken = 0;
        while (client.retain(prefix + taken, "x", 1) == 0) {
            assertThat(++taken).isLessThan(20_000);
        }
        return taken;
    }

    private static void othersStillRetain(SimulatedBroker broker, String prefix) {
        for (int i = 0; i < 10; i++) {
            SimulatedClient device = broker.connect(prefix + i);
            assertThat(device.retain(prefix + i, "on", 1)).isZero();
            assertThat(device.retain(prefix + i, "a longer state", 1)).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void othersHaveRoomAndNothingAcknowledgedIsDropped(boolean heapIsNearer) {
        SimulatedBroker broker = Limits.broker(limits -> {
            limits.heap = heapIsNearer ? 512 << 10 : limits.heap;
            limits.retainedBytes = heapIsNearer ? limits.retainedBytes : 256 << 10;
        });
        SimulatedClient flooder = broker.connect("flooder");
        int taken = flood(flooder, "junk/");

        othersStillRetain(broker, "before/");
        assertThat(flooder.retain("junk/more", "x", 1)).isEqualTo(QUOTA_EXCEEDED);
        assertThat(flooder.retain("junk/0", "y", 1)).isZero();
        flooder.retain("junk/unasked", "x", 0);
        broker.stop();
        taken += flood(broker.start().connect("flooder"), "junk/again/");
        othersStillRetain(broker, "after/");

        SimulatedClient reader = broker.connect("reader");
        reader.subscribe("#", 0);
        assertThat(reader.messages()).hasSize(taken + 20);
    }

    @Test
    void aLoginThatKeepsChangingItsClientIdLeavesRoomToo() {
        SimulatedBroker broker = Limits.broker(limits -> limits.retainedBytes = 256 << 10);
        broker.access = new Users("flooder:secret", true);
        broker.crashAndRestart();

        int ids = 0;
        while (flood(broker.connect(Hello.v5("id" + ids).login("flooder", "secret")), ids + "/") > 0) {
            assertThat(++ids).isLessThan(100);
        }

        othersStillRetain(broker, "device/");
    }

    @Test
    void whatADeviceClearsOrLetsExpireIsNotHeldAgainstIt() {
        SimulatedBroker broker = Limits.broker(limits -> limits.retainedBytes = 4 << 20);
        SimulatedClient flooder = broker.connect("flooder");
        for (int i = 0; flooder.retain("junk/" + i, "x".repeat(10_000), 1) == 0; i++) {
            assertThat(i).isLessThan(1000);
        }
        SimulatedClient device = broker.connect("device");
        // More than its part, so that each must have gone before the next is taken.
        String large = "x".repeat(50_000);
        IntegerProperty brief = new IntegerProperty(MqttProperties.PUBLICATION_EXPIRY_INTERVAL, 1);

        assertThat(device.retain("a", large, 1)).isZero();
        assertThat(device.retain("b", large, 1, brief)).isEqualTo(QUOTA_EXCEEDED);
        device.retain("a", "", 1);
        assertThat(device.retain("b", large, 1, brief)).isZero();
        broker.pass(Duration.ofSeconds(2));
        // This brings on a snapshot, which is when expired messages go.
        IntStream.range(0, 17).forEach(i -> flooder.publish("noise", "x".repeat(1 << 20), 1));

        assertThat(device.retain("c", large, 1)).isZero();
    }

    @Test
    void copyingTheFloodToTheEndOfTheLogDoesNotUseUpTheRest() {
        SimulatedBroker broker = Limits.broker(limits -> limits.heap = 256 << 10);
        broker.logSettings = new LogSettings(4 << 20, Duration.ofDays(7), LogSettings.WhenFull.REFUSE);
        broker.crashAndRestart();
        SimulatedClient flooder = broker.connect("flooder");
        flood(flooder, "junk/");

        IntStream.range(0, 2000).forEach(i -> flooder.publish("noise", "x".repeat(4000), 1));

        assertThat(broker.log().start()).as("bytes deleted").isGreaterThan(1 << 20);
        othersStillRetain(broker, "device/");
    }
}
