package dev.millrace.broker.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A broker with default settings, on a volume that it shares with other files. */
class SmallVolumeTest {
    private static final int VOLUME = 1 << 20;
    private static final int QUOTA_EXCEEDED = 0x97;
    private static final String KILOBYTE = "x".repeat(1000);

    private final SimulatedBroker broker = new SimulatedBroker(0);

    SmallVolumeTest() {
        broker.disk.volumeSize(VOLUME);
        broker.start();
    }

    private void sleep(String clientId) {
        SimulatedClient client = broker.connect(Hello.v5(clientId).persistent());
        client.subscribe("mail", 1);
        client.disconnect();
    }

    @Test
    void aFewMessagesInManyQueuesDoNotKeepTheRestOfTheLogOnAShortDisk() {
        broker.disk.put("history", new byte[VOLUME / 2]);
        for (int i = 0; i < 100; i++) {
            sleep("sleeper " + i);
        }
        SimulatedClient publisher = broker.connect("publisher");
        for (int i = 0; i < 10; i++) {
            publisher.publish("mail", KILOBYTE, 1);
        }

        for (int i = 0; i < 2000; i++) {
            assertThat(publisher.publish("noise", KILOBYTE, 1)).isZero();
        }

        assertThat(broker.connect(Hello.v5("sleeper 0").persistent()).payloads())
                .hasSize(10);
    }

    @Test
    void whenAllThatIsLeftIsWantedCopyingEndsAndNothingIsDropped() {
        broker.disk.put("history", new byte[VOLUME / 8 * 5]);
        sleep("sleeper");
        SimulatedClient publisher = broker.connect("publisher");
        int taken = 0;
        while (taken < 1000 && publisher.publish("mail", KILOBYTE, 1) == 0) {
            taken++;
        }
        broker.pass(Duration.ofSeconds(5));
        long end = broker.log().end();
        broker.pass(Duration.ofSeconds(5));

        assertThat(broker.log().end()).isEqualTo(end);
        assertThat(taken).isBetween(150, 300);
        assertThat(broker.connect(Hello.v5("sleeper").persistent()).payloads()).hasSize(taken);
        assertThat(publisher.publish("noise", KILOBYTE, 1)).isZero();
    }

    @Test
    void aPublisherWhoseMessageTheDiskFilledUpUnderIsLetGoAndTheNextIsRefused() {
        SimulatedClient subscriber = broker.connect("subscriber");
        subscriber.subscribe("live", 0);
        SimulatedClient publisher = broker.connect("publisher");
        broker.disk.put("runaway", new byte[VOLUME]);

        publisher.startPublish("caught", KILOBYTE.repeat(60), 1, false);
        broker.settleWithoutDisk();
        broker.pass(Duration.ofSeconds(2));

        assertThat(publisher.isClosed()).isTrue();
        assertThat(publisher.take(MqttMessageType.PUBACK)).isEmpty();
        SimulatedClient next = broker.connect("next");
        assertThat(next.publish("refused", "no room", 1)).isEqualTo(QUOTA_EXCEEDED);
        next.publish("live", "still served", 0);
        assertThat(subscriber.payloads()).containsExactly("still served");
    }
}
