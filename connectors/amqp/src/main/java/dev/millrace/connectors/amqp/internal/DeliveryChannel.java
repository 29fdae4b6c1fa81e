package dev.millrace.connectors.amqp.internal;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.Envelope;
import dev.millrace.core.internal.connector.Inbox;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A channel, and what its consumers have received. The server takes back what is unacknowledged when it ends. */
final class DeliveryChannel {
    private static final int MAX_WAITING = 65_535;
    private static final Duration ARRIVAL_TIME = Duration.ofSeconds(2);

    /** Follows a cancelled consumer's last delivery through the inbox. */
    private static final Delivery CANCELLED = new Delivery(null, null, new byte[0]);

    private final Channel channel;
    private final String queue;
    private final Inbox<Delivery> inbox = new Inbox<>(MAX_WAITING, delivery -> delivery.getBody().length);
    private @Nullable String consumer;
    private boolean flowing;
    private volatile long lastTag;
    private volatile @Nullable Exception ended;

    DeliveryChannel(Channel channel, String queue) {
        this.channel = channel;
        this.queue = queue;
        channel.addShutdownListener(this::end);
    }

    /** Reads a stream from an offset, or from {@code first}, {@code last} or {@code next}. */
    static DeliveryChannel ofStream(Connection connection, String stream, Object from, int prefetch)
            throws IOException {
        DeliveryChannel channel = new DeliveryChannel(connection.createChannel(), stream);
        channel.consume(prefetch, Map.of(QueueKind.OFFSET, from));
        return channel;
    }

    /** The server sends {@code prefetch} messages, and one more for each that is acknowledged. */
    void consume(int prefetch, Map<String, Object> arguments) throws IOException {
        channel.basicQos(prefetch);
        consumer = channel.basicConsume(queue, false, arguments, new DefaultConsumer(channel) {
            @Override
            public void handleDelivery(String tag, Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
                lastTag = envelope.getDeliveryTag();
                receive(new Delivery(envelope, properties, body));
            }

            @Override
            public void handleCancelOk(String tag) {
                receive(CANCELLED);
            }

            @Override
            public void handleCancel(String tag) {
                end(new IOException("the server cancelled the subscription; the queue may have been deleted"));
            }
        });
        flowing = true;
    }

    /**
     * Stops the consumer, if there is one. What it was sent can still be taken and acknowledged.
     *
     * @param granted how many deliveries the server may have sent on this channel
     */
    void cancel(long granted) throws IOException {
        if (consumer != null) {
            // The server would count what is still on its way as a failed delivery.
            long deadline = System.nanoTime() + ARRIVAL_TIME.toNanos();
            boolean coming = lastTag < granted;
            while (coming && deadline - System.nanoTime() > 0) {
                coming = channel.queueDeclarePassive(queue).getMessageCount() > 0 && lastTag < granted;
            }
            channel.basicCancel(consumer);
            consumer = null;
        }
    }

    /** False once a cancelled consumer's deliveries have all been taken. */
    boolean isFlowing() {
        return flowing;
    }

    private void receive(Delivery delivery) {
        try {
            inbox.put(delivery);
        } catch (InterruptedException e) {
            // A later acknowledgement would cover this delivery too.
            end(e);
        }
    }

    private void end(Exception cause) {
        ended = cause;
        inbox.close();
    }

    List<Delivery> take(int maxDeliveries, Duration wait) throws InterruptedException {
        List<Delivery> taken = new ArrayList<>(inbox.take(maxDeliveries, wait));
        if (taken.remove(CANCELLED)) {
            flowing = false;
        }
        return taken;
    }

    void throwIfEnded() throws IOException {
        Exception cause = ended;
        if (cause != null) {
            throw new IOException(Refusals.inWords(cause));
        }
    }

    void acknowledgeUpTo(Delivery last) throws IOException {
        channel.basicAck(last.getEnvelope().getDeliveryTag(), true);
    }

    /** The channel's answer shows that the last acknowledgements were taken. */
    void close() throws IOException {
        inbox.close();
        channel.abort();
    }
}
