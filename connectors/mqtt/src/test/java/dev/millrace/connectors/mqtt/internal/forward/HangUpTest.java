package dev.millrace.connectors.mqtt.internal.forward;

import static dev.millrace.connectors.contract.internal.Feed.numbered;
import static dev.millrace.connectors.mqtt.internal.forward.Forwarder.message;
import static dev.millrace.connectors.mqtt.internal.forward.Forwarder.messages;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.connectors.mqtt.internal.Peers;
import dev.millrace.connectors.mqtt.internal.Peers.Watcher;
import dev.millrace.connectors.mqtt.internal.forward.Outlet.Unfit;
import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.testkit.Mosquitto;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A remote that hangs up: on one message, which is that message's fault, or on all, which is an outage. */
class HangUpTest {
    /** Mosquitto hangs up on a topic of more than 200 levels, and announces no such limit. */
    private static final String TOO_DEEP = "a/".repeat(300) + "a";

    /** Tries as a pipeline does, and returns how many attempts failed. */
    private static int commitAtLast(Forwarder forwarder, List<Message> batch) {
        for (int failed = 0; ; failed++) {
            try {
                forwarder.commit(batch);
                return failed;
            } catch (OutageException e) {
                assertThat(failed).as("failed attempts, the last with %s", e).isLessThan(5);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"protocol=v5", "protocol=v3", "qos=2"})
    void aMessageOnWhichMosquittoAlwaysHangsUpIsADeadLetterAndTheRestArrive(String parameters) {
        try (Mosquitto remote = Mosquitto.start();
                Watcher watcher = Peers.watch(remote.port(), "#")) {
            Forwarder forwarder = new Forwarder(remote.uri() + "?" + parameters);
            List<Message> batch = List.of(
                    message("a", "1"),
                    message(TOO_DEEP, "x"),
                    message(TOO_DEEP, "y"),
                    message("a", "2"),
                    message("a", "3"),
                    message(TOO_DEEP, "last"));

            commitAtLast(forwarder, batch);
            forwarder.commit(List.of(message("a", "4")));

            assertThat(watcher.texts(4)).containsExactly("1", "2", "3", "4");
            assertThat(forwarder.rejected)
                    .extracting(unfit -> unfit.record().entry())
                    .containsExactly(batch.get(1), batch.get(2), batch.get(5));
            assertThat(forwarder.rejected.get(0).reason()).contains("hung up on the message 5 times");
        }
    }

    @Test
    void textThatMosquittoRejectsIsADeadLetterWithoutBeingSent() {
        MessageProperties twoLines =
                new MessageProperties(false, null, null, null, null, List.of(new UserProperty("note", "one\ntwo")));
        try (Mosquitto remote = Mosquitto.start();
                Watcher watcher = Peers.watch(remote.port(), "#")) {
            Forwarder forwarder = new Forwarder(remote.uri());

            forwarder.commit(List.of(message("a\r", "x"), message("a", "y", 0, false, twoLines), message("a", "1")));

            assertThat(watcher.texts(1)).containsExactly("1");
            assertThat(forwarder.rejected)
                    .extracting(Unfit::reason)
                    .satisfiesExactly(
                            reason -> assertThat(reason).contains("topic", "U+000D"),
                            reason -> assertThat(reason).contains("user property", "U+000A"));
        }
    }

    @Test
    void aBrokerThatHangsUpOnEveryMessageIsAnOutage() throws IOException {
        try (Fussy remote = new Fussy()) {
            Forwarder forwarder = new Forwarder(remote.uri());
            List<Message> batch = List.of(message("a", "x".repeat(600)), message("a", "2"), message("b", "3"));
            remote.hangsUpOn = packet -> true;

            for (int attempt = 0; attempt < 4; attempt++) {
                assertThatThrownBy(() -> forwarder.commit(batch)).isInstanceOf(OutageException.class);
            }
            remote.hangsUpOn = packet -> false;
            forwarder.commit(batch);

            assertThat(forwarder.rejected).isEmpty();
            assertThat(remote.taken).containsExactly("x".repeat(600), "2", "3");
        }
    }

    @Test
    void anOutageThatEndsWhileAnotherMessageIsTriedKeepsTheOrder() throws IOException {
        try (Fussy remote = new Fussy()) {
            Forwarder forwarder = new Forwarder(remote.uri());
            AtomicInteger packets = new AtomicInteger();
            remote.hangsUpOn = packet -> packets.incrementAndGet() <= 3;

            commitAtLast(forwarder, messages("a", List.of("old", "new")));

            assertThat(forwarder.rejected).isEmpty();
            assertThat(remote.taken).containsExactly("new", "old", "new");
        }
    }

    @Test
    void oneAmongManyInFlightIsFoundThoughTheBrokerHangsUpOnTheProbeToo() throws IOException {
        try (Fussy remote = new Fussy()) {
            Forwarder forwarder = new Forwarder(remote.uri());
            List<Message> batch = new ArrayList<>(messages("a", numbered(1000, 1200)));
            batch.addAll(100, messages("b", List.of("bad", "bad")));
            remote.hangsUpOn = packet -> packet.contains("bad") || packet.contains("$millrace");

            commitAtLast(forwarder, batch);

            assertThat(forwarder.rejected)
                    .extracting(unfit -> unfit.record().entry())
                    .isEqualTo(batch.subList(100, 102));
            assertThat(remote.taken.stream().distinct().toList()).isEqualTo(numbered(1000, 1200));
        }
    }

    /** Speaks just enough MQTT 3.1.1 to take QoS 1 messages, from one client at a time. */
    private static final class Fussy implements AutoCloseable {
        final List<String> taken = new CopyOnWriteArrayList<>();
        volatile Predicate<String> hangsUpOn = packet -> false;
        private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

        Fussy() throws IOException {
            DaemonThreads.start("fussy broker", () -> {
                while (!listener.isClosed()) {
                    try (Socket client = listener.accept()) {
                        client.setTcpNoDelay(true);
                        serve(new DataInputStream(client.getInputStream()), client.getOutputStream());
                    } catch (IOException gone) {
                        // The client has left, or the test is over.
                    }
                }
            });
        }

        String uri() {
            return "mqtt://127.0.0.1:" + listener.getLocalPort() + "?protocol=v3";
        }

        private void serve(DataInputStream in, OutputStream out) throws IOException {
            while (true) {
                int type = in.readUnsignedByte() >> 4;
                int length = in.readUnsignedByte();
                byte[] body = new byte[length < 128 ? length : length - 128 + 128 * in.readUnsignedByte()];
                in.readFully(body);
                String text = new String(body, StandardCharsets.ISO_8859_1);
                if (type == 1) {
                    out.write(new byte[] {0x20, 2, 0, 0});
                } else if (type != 3 || hangsUpOn.test(text)) {
                    return;
                } else {
                    int id = 2 + body[1];
                    taken.add(text.substring(id + 2));
                    out.write(new byte[] {0x40, 2, body[id], body[id + 1]});
                }
            }
        }

        @Override
        public void close() throws IOException {
            listener.close();
        }
    }
}
