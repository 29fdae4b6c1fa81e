package dev.millrace.broker.internal.protocol;

import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.FaithfulClient;
import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.Packets;
import dev.millrace.broker.internal.simulation.ReceivedPacket;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.log.internal.simulation.Seeds;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DurabilityTest {
    private final SimulatedBroker broker = SimulatedBroker.started();

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void anAcknowledgementWaitsForTheSyncAndALiveDeliveryDoesNot(int qos) {
        SimulatedClient subscriber = broker.connect("subscriber");
        subscriber.subscribe("t", 1);
        SimulatedClient publisher = broker.connect("publisher").silent();

        publisher.startPublish("t", "m", qos, false);
        broker.settleWithoutDisk();
        assertThat(subscriber.payloads()).containsExactly("m");
        assertThat(publisher.takeAll()).isEmpty();

        broker.settle();
        assertThat(publisher.takeAll()).hasSize(1);
    }

    @Test
    void twentyMessagesInFlightShareOneSync() {
        SimulatedClient publisher = broker.connect("publisher");
        for (int i = 0; i < 20; i++) {
            publisher.startPublish("t", "m" + i, 1, false);
        }
        broker.settleWithoutDisk();

        broker.sync();
        broker.settleWithoutDisk();

        assertThat(publisher.take(PUBACK)).hasSize(20);
    }

    @Test
    void connAckAndSubAckWaitForTheSyncOnlyIfTheSessionIsKept() {
        SimulatedClient kept = broker.open();
        SimulatedClient clean = broker.open();
        kept.send(Hello.v5("kept").persistent().build());
        clean.send(Hello.v5("clean").build());
        broker.settleWithoutDisk();
        assertThat(List.of(kept.hasConnAck(), clean.hasConnAck())).containsExactly(false, true);
        broker.settle();

        MqttSubscriptionOption options = MqttSubscriptionOption.onlyFromQos(MqttQoS.AT_LEAST_ONCE);
        kept.send(Packets.subscribe(1, "t", options));
        clean.send(Packets.subscribe(1, "t", options));
        broker.settleWithoutDisk();
        assertThat(kept.take(SUBACK)).isEmpty();
        assertThat(clean.take(SUBACK)).hasSize(1);

        broker.settle();
        assertThat(kept.take(SUBACK)).hasSize(1);
    }

    @Test
    void afterAFailedSyncNothingIsAcknowledgedEvenIfTheDiskRecovers() {
        SimulatedClient publisher = broker.connect("publisher");
        publisher.publish("t", "before", 1);

        broker.disk.failSyncs(true);
        publisher.startPublish("t", "during", 1, false);
        broker.settle();
        broker.disk.failSyncs(false);
        broker.pass(Duration.ofSeconds(5));

        assertThat(publisher.take(PUBACK)).isEmpty();
        assertThat(publisher.isClosed()).isTrue();
        assertThat(broker.open().hello(Hello.v5("next")).connAckCode()).isEqualTo(0x88);
        broker.crashAndRestart();
        assertThat(broker.loggedPayloads()).startsWith("before");
    }

    @Test
    void stoppingLetsWaitingAcknowledgementsLeave() {
        SimulatedClient publisher = broker.connect("publisher");
        publisher.startPublish("t", "m", 1, false);
        broker.settleWithoutDisk();

        broker.stop();

        assertThat(publisher.takeAll()).extracting(ReceivedPacket::code).containsExactly(0, 0x8B);
    }

    @ParameterizedTest
    @ValueSource(strings = {"power", "process", "publisher", "subscriber"})
    void aQos2ExchangeCutAtEachStepIsDeliveredOnceAndStoredOnce(String cut) {
        for (int cutAt = 0; ; cutAt++) {
            SimulatedBroker node = new SimulatedBroker(cutAt).start();
            FaithfulClient subscriber = new FaithfulClient(node, "subscriber").subscribe("t", 2);
            FaithfulClient publisher = new FaithfulClient(node, "publisher").subscribe("none", 2);
            List<Runnable> steps = List.of(node::turn, publisher::react, subscriber::react, node::turn, node::sync);
            publisher.publish("t", "m", 2);
            for (int step = 0; step < cutAt; step++) {
                steps.get(step % steps.size()).run();
            }
            boolean over = publisher.unfinished() == 0 && node.stats().inflightMessages() == 0;

            switch (cut) {
                case "power" -> node.crashAndRestart();
                case "process" -> {
                    node.kill();
                    node.start();
                }
                case "publisher" -> publisher.dropConnection();
                default -> subscriber.dropConnection();
            }
            node.settleWith(List.of(publisher, subscriber));

            assertThat(List.of(publisher.acknowledged, subscriber.received, node.loggedPayloads()))
                    .as("acknowledged, received and stored after a cut at step %d", cutAt)
                    .containsOnly(List.of("m"));
            if (over) {
                assertThat(cutAt).as("steps in an exchange").isGreaterThan(10);
                return;
            }
        }
    }

    @Test
    void seededPowerCutsLoseNoAcknowledgedMessageAndDoubleNoneAtQos2() {
        Seeds.check(150, seed -> {
            SimulatedBroker node = new SimulatedBroker(seed).start();
            FaithfulClient atLeastOnce = new FaithfulClient(node, "at-least-once").subscribe("#", 1);
            FaithfulClient exactlyOnce = new FaithfulClient(node, "exactly-once").subscribe("#", 2);
            FaithfulClient qos1 = new FaithfulClient(node, "qos1");
            FaithfulClient qos2 = new FaithfulClient(node, "qos2");
            List<FaithfulClient> clients = List.of(atLeastOnce, exactlyOnce, qos1, qos2);
            for (int step = 0; step < 400; step++) {
                FaithfulClient anyone = clients.get(node.random.nextInt(clients.size()));
                int choice = node.random.nextInt(100);
                if (choice < 8) {
                    qos1.publish("one", "1-" + step, 1);
                } else if (choice < 16) {
                    qos2.publish("two", "2-" + step, 2);
                } else if (choice < 55) {
                    anyone.react();
                } else if (choice < 85) {
                    node.turn();
                } else if (choice < 97) {
                    node.sync();
                } else if (choice < 98) {
                    anyone.dropConnection();
                } else {
                    node.crashAndRestart();
                }
            }
            node.settleWith(clients);
            node.crashAndRestart();

            List<String> stored = node.loggedPayloads();
            assertThat(qos1.unfinished() + qos2.unfinished()).isZero();
            assertThat(stored.stream().filter(payload -> payload.startsWith("2-")))
                    .containsExactlyElementsOf(qos2.acknowledged);
            assertThat(exactlyOnce.received.stream().filter(payload -> payload.startsWith("2-")))
                    .containsExactlyElementsOf(qos2.acknowledged);
            assertThat(atLeastOnce.received).containsAll(stored);
            for (String payload : qos1.acknowledged) {
                assertThat(Collections.frequency(stored, payload)).as(payload).isBetween(1, qos1.timesSent(payload));
            }
        });
    }
}
