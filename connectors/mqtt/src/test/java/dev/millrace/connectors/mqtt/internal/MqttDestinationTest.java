package dev.millrace.connectors.mqtt.internal;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Ports;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

class MqttDestinationTest extends DestinationContract {
    @Override
    protected String uriAt(int port) {
        return "mqtt://me:" + PASSWORD + "@" + Ports.HOST + ":" + port;
    }

    @Override
    protected Receiver newReceiver() {
        return new QueuedSession();
    }

    /** What Mosquitto queues for a subscriber that is away. */
    private static final class QueuedSession implements Receiver {
        private static final String END = TOPIC + " end";

        private final Mosquitto server =
                Mosquitto.start("persistence true", "max_queued_messages 0", "max_packet_size 2000");
        private final List<Integer> landed = new ArrayList<>();

        QueuedSession() {
            subscribe().close();
        }

        private MosquittoClients.Subscriber subscribe() {
            return MosquittoClients.subscribe(server.port(), "-c", "-i", "reader", "-q", "1", "-t", TOPIC);
        }

        @Override
        public String uri() {
            return server.uri();
        }

        @Override
        public List<Integer> landed() {
            // The mark differs each time, since the last one may be sent again.
            String end = END + UUID.randomUUID();
            MosquittoClients.publish(server.port(), "-q", "1", "-t", TOPIC, "-m", end.substring(TOPIC.length() + 1))
                    .orFail();
            try (MosquittoClients.Subscriber reader = subscribe()) {
                reader.process()
                        .awaitUntil(
                                "the end of the queue", () -> reader.messages().contains(end));
                reader.messages().stream()
                        .filter(line -> !line.startsWith(END))
                        .forEach(line -> landed.add(Receiver.numberIn(line.substring(TOPIC.length() + 1))));
            }
            return landed;
        }

        @Override
        public Entry bad(int number) {
            return Receiver.message(number, TOPIC, "x".repeat(3000));
        }

        /** Mosquitto acknowledges from memory, so a kill would lose what it had taken. */
        @Override
        public void breakDown() {
            server.stop();
        }

        @Override
        public void recover() {
            server.restart();
        }

        @Override
        public void close() {
            server.close();
        }
    }
}
