package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.Limits;
import dev.millrace.broker.internal.simulation.Packets;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.log.internal.simulation.Seeds;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The limits that follow the heap, in a broker that is told that it has very little. */
class HeapLimitTest {
    private static Hello sleeper(SimulatedBroker broker, String id, String filter) {
        Hello hello = Hello.v5(id).persistent();
        SimulatedClient client = broker.connect(hello);
        client.subscribe(filter, 1);
        client.disconnect();
        return hello;
    }

    private static List<String> publish(SimulatedBroker broker, String topic, int from, int to) {
        List<String> payloads =
                IntStream.range(from, to).mapToObj(Integer::toString).toList();
        SimulatedClient publisher = broker.connect("publisher");
        payloads.forEach(payload -> publisher.startPublish(topic, payload, 1, false));
        broker.settle();
        return payloads;
    }

    @Test
    void theLargestQueuesGiveWayAndKeepTheirNewest() {
        // 512 pages, and 128 deliveries outside them.
        SimulatedBroker broker = Limits.broker(limits -> limits.heap = 512 << 10);
        List<Hello> busy = IntStream.range(0, 20)
                .mapToObj(i -> sleeper(broker, "busy " + i, "busy"))
                .toList();
        Hello quiet = sleeper(broker, "quiet", "quiet");

        for (int i = 0; i < 50; i++) {
            publish(broker, "busy", i * 100, i * 100 + 100);
            publish(broker, "quiet", i, i + 1);
        }
        long queued = broker.stats().queuedMessages();
        assertThat(queued).isBetween(512 * 64L, 512 * 128L);
        assertThat(broker.dropped(Drop.QUEUE_FULL)).isEqualTo(100_050 - queued);
        broker.crashAndRestart();

        assertThat(broker.stats().queuedMessages()).isEqualTo(queued);
        assertThat(broker.connect(quiet).payloads())
                .isEqualTo(IntStream.range(0, 50).mapToObj(Integer::toString).toList());
        List<String> kept = broker.connect(busy.get(0)).payloads();
        assertThat(kept)
                .hasSizeGreaterThan(1000)
                .isEqualTo(IntStream.range(5000 - kept.size(), 5000)
                        .mapToObj(Integer::toString)
                        .toList());
    }

    @Test
    void queuesThatArePagedAtEveryTurnLoseAndReorderNothing() {
        Seeds.check(10, seed -> {
            Random random = new Random(seed);
            SimulatedBroker broker = Limits.broker(limits -> {
                limits.heap = 128 << 10;
                limits.inflight = 5;
            });
            List<Hello> members = List.of(sleeper(broker, "a", "$share/g/t"), sleeper(broker, "b", "$share/g/t"));
            Hello own = sleeper(broker, "own", "t");
            List<String> sent = new ArrayList<>();
            for (int round = 0; round < 15; round++) {
                // Each takes a few and hands them back, with pages written in between.
                List<SimulatedClient> takers = new ArrayList<>(members.stream()
                        .map(member -> broker.open().silent().hello(member))
                        .toList());
                Collections.shuffle(takers, random);
                for (SimulatedClient taker : takers) {
                    taker.drop();
                    sent.addAll(publish(broker, "t", sent.size(), sent.size() + random.nextInt(40)));
                }
                if (random.nextInt(3) == 0) {
                    broker.crashAndRestart();
                }
            }

            assertThat(broker.connect(members.get(0)).payloads()).isEqualTo(sent);
            assertThat(broker.connect(own).payloads()).isEqualTo(sent);
        });
    }

    @Test
    void aClientThatSubscribesWithoutEndLeavesRoomForOthersAndGivesItBack() {
        SimulatedBroker broker = Limits.broker(limits -> limits.heap = 4 << 20);
        List<Long> granted = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            SimulatedClient greedy = broker.connect("greedy");
            granted.add(IntStream.range(0, 1000)
                    .takeWhile(i -> greedy.subscribe("a/b/" + i, 1) == 1)
                    .count());

            assertThat(greedy.subscribe("one/more", 1)).isEqualTo(0x97);
            assertThat(broker.connect("modest").subscribe("mine", 1)).isOne();
            greedy.disconnect();
            broker.connect("modest").disconnect();
        }
        assertThat(granted.get(0)).isBetween(400L, 800L).isEqualTo(granted.get(1));
    }

    @Test
    void pastTheirShareNewSessionsAreRefusedAndKnownOnesReturn() {
        SimulatedBroker broker = Limits.broker(limits -> limits.heap = 128 << 10);
        List<Integer> codes = IntStream.range(0, 20)
                .mapToObj(
                        i -> broker.open().hello(Hello.v5("c" + i).persistent()).connAckCode())
                .toList();
        assertThat(codes).startsWith(0).endsWith(0x97);

        broker.crashAndRestart();

        assertThat(broker.connect(Hello.v5("c0").persistent()).connAck().sessionPresent())
                .isTrue();
    }

    @Test
    void pastTheirShareNewRetainedTopicsAreRefusedAndOldOnesStillChange() {
        SimulatedClient client = Limits.broker(limits -> limits.heap = 64 << 10).connect("c");

        assertThat(IntStream.range(0, 2000)
                        .takeWhile(i -> client.retain("t/" + i, "x", 1) == 0)
                        .count())
                .isBetween(300L, 1000L);

        assertThat(client.retain("t/0", "a longer one", 1)).isZero();
        assertThat(client.retain("new", "x", 1)).isEqualTo(0x97);
    }

    @Test
    void whenSmallPacketsFillTheOutboxesOnlyThoseWhoDoNotReadPay() {
        SimulatedBroker broker = Limits.broker(limits -> limits.heap = 1 << 20);
        List<SimulatedClient> readers = IntStream.range(0, 60)
                .mapToObj(i -> broker.connect("reader " + i))
                .toList();
        readers.forEach(reader -> reader.subscribe("t", 1));
        List<SimulatedClient> stalled = readers.subList(1, 60);
        SimulatedClient publisher = broker.connect("publisher");
        // The broker finds their sockets full only when it has gathered the burst for them.
        stalled.forEach(reader -> reader.stall(true));
        byte[] packet = publisher.encode(Packets.publish("t", "x".repeat(1000), 1, false, 1));
        ByteArrayOutputStream burst = new ByteArrayOutputStream();
        IntStream.range(0, 100).forEach(i -> burst.writeBytes(packet));

        publisher.sendBytes(burst.toByteArray());
        broker.settle();

        assertThat(readers.get(0).messages()).hasSize(100);
        assertThat(broker.stats().inflightMessages()).as("taken by the stalled").isBetween(59L, 300L);
        broker.pass(Duration.ofSeconds(11));
        assertThat(stalled).anyMatch(SimulatedClient::isClosed);
        assertThat(readers.get(0).isClosed()).isFalse();
    }

    @Test
    void largePacketsWaitForTheDiskOutsideTheHeapAndCountThoughTheirClientsHaveLeft() {
        SimulatedBroker broker = SimulatedBroker.started();
        List<SimulatedClient> publishers =
                IntStream.range(0, 4).mapToObj(i -> broker.connect("p" + i)).toList();
        publishers.forEach(publisher -> publisher.startPublish("t", "x".repeat(10 << 20), 1, false));

        broker.settleWithoutDisk();
        assertThat(broker.log().end() - broker.log().synced()).isLessThan(24 << 20);
        publishers.forEach(SimulatedClient::drop);
        broker.settle();

        assertThat(broker.stats().messagesReceived()).isEqualTo(4);
        assertThat(broker.stats().connections()).isZero();
    }

    @Test
    void aLargePacketThatKeepsComingIsNotCutOffForThoseBehindIt() {
        SimulatedBroker broker = Limits.broker(limits -> limits.heap = 10 << 20);
        List<SimulatedClient> cameras = List.of(broker.connect("first"), broker.connect("second"));
        for (SimulatedClient camera : cameras) {
            camera.sendHex("30 80 80 F0 07");
            camera.sendBytes(new byte[2 << 20]);
        }

        for (int second = 0; second < 10; second++) {
            cameras.get(0).sendBytes(new byte[300 << 10]);
            broker.pass(Duration.ofSeconds(1));
        }

        assertThat(cameras).noneMatch(SimulatedClient::isClosed);
    }
}
