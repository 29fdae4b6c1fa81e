package dev.millrace.connectors.kafka.internal;

import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.testkit.Ports;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

class KafkaDestinationTest extends DestinationContract {
    @Override
    protected String uriAt(int port) {
        return "kafka://me:" + PASSWORD + "@" + Ports.HOST + ":" + port + "?topic=t";
    }

    @Override
    protected int usualKills() {
        return 1;
    }

    @Override
    protected Receiver newReceiver() {
        return new OnePartition(
                TestCluster.newFeed(1, Map.of("max.message.bytes", "300000")).table());
    }

    private record OnePartition(String topic) implements Receiver {
        @Override
        public String uri() {
            return "kafka://" + TestCluster.SERVER.address() + "?topic=" + topic;
        }

        @Override
        public List<Integer> landed() {
            TopicPartition partition = new TopicPartition(topic, 0);
            Map<String, Object> settings = Map.of(
                    "bootstrap.servers",
                    TestCluster.SERVER.address(),
                    "auto.offset.reset",
                    "earliest",
                    "fetch.max.wait.ms",
                    20);
            List<Integer> landed = new ArrayList<>();
            try (KafkaConsumer<String, String> reader =
                    new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
                reader.assign(List.of(partition));
                long end = reader.endOffsets(List.of(partition)).get(partition);
                while (reader.position(partition) < end) {
                    reader.poll(Duration.ofSeconds(1)).forEach(record -> landed.add(Receiver.numberIn(record.value())));
                }
            }
            return landed;
        }

        @Override
        public Entry bad(int number) {
            return Receiver.message(number, TOPIC, "x".repeat(400_000));
        }

        @Override
        public void breakDown() {
            TestCluster.SERVER.kill();
        }

        @Override
        public void recover() {
            TestCluster.SERVER.restart();
        }
    }
}
