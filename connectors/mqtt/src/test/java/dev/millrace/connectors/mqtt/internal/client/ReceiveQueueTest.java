package dev.millrace.connectors.mqtt.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.testkit.ChildProcess;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReceiveQueueTest {
    private static ReceivedPublish delivery(int qos, int bytes) {
        return new ReceivedPublish(
                new PublishPacket("t", new byte[bytes], qos, false, MessageProperties.NONE), () -> {});
    }

    @Test
    void whenNobodyReadsOnlyQosZeroIsDropped() {
        ReceiveQueue inbox = new ReceiveQueue(1, Duration.ZERO);
        ReceivedPublish first = delivery(0, 1);
        ReceivedPublish kept = delivery(1, 1);
        inbox.add(first);
        inbox.add(delivery(0, 1));
        inbox.add(kept);
        assertThat(inbox.poll(Duration.ZERO)).isSameAs(first);
        assertThat(inbox.poll(Duration.ZERO)).isSameAs(kept);
        assertThat(inbox.poll(Duration.ZERO)).isNull();
    }

    @Test
    void pastItsBytesItHoldsTheNetworkThreadUntilThereIsRoom() {
        ReceiveQueue inbox = new ReceiveQueue(1, Duration.ZERO);
        ReceivedPublish held = delivery(1, 1);
        inbox.add(delivery(1, 64 << 20));
        CompletableFuture<Void> network = CompletableFuture.runAsync(() -> inbox.add(held));
        inbox.filled().join();
        assertThat(network).isNotDone();
        inbox.poll(Duration.ZERO);
        assertThat(inbox.poll(ChildProcess.PATIENCE)).isSameAs(held);
    }
}
