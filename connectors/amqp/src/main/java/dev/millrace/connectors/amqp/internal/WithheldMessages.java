package dev.millrace.connectors.amqp.internal;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.Delivery;
import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.pipeline.PausedException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Pauses for the messages that a stream keeps from readers over AMQP, which are those in compressed batches. RabbitMQ
 * passes over them without a word, just as it does over its records of readers' and publishers' positions. So the only
 * signs are offsets that do not come, and a stream that is not empty but has no last message.
 */
final class WithheldMessages {
    private static final Logger LOG = LoggerFactory.getLogger(WithheldMessages.class);
    private static final long INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();

    /** Each segment file but the first begins with a record of positions, in any stream that AMQP publishes to. */
    private static final int OFFSETS_OF_A_NEW_SEGMENT = 1;

    private final AmqpEndpoint endpoint;
    private final Connection connection;
    private long checkedCount;
    private long checkedAt = System.nanoTime() - INTERVAL_NANOS;

    WithheldMessages(AmqpEndpoint endpoint, Connection connection) {
        this.endpoint = endpoint;
        this.connection = connection;
    }

    /** For a reader that starts at the end. */
    void overlookThoseSoFar() throws IOException {
        checkedCount = count();
    }

    /** AMQP does not say where a stream begins, and its count is too rough to tell, so expiry looks just the same. */
    void checkBefore(long first) {
        if (!endpoint.allowsGaps() && first > 0) {
            LOG.warn(
                    "The stream {} delivers nothing before offset {}. Earlier messages have expired, unless a publisher"
                            + " compressed its batches",
                    endpoint.queue(),
                    first);
        }
    }

    /** One delivery has followed the other, and the stream still holds both. */
    void checkBetween(long previous, long next) {
        if (endpoint.allowsGaps()) {
            return;
        }
        if (next - previous - 1 > OFFSETS_OF_A_NEW_SEGMENT) {
            throw pause("does not deliver its offsets " + (previous + 1) + " to " + (next - 1));
        }
        LOG.warn(
                "The stream {} does not deliver its offset {}. That is RabbitMQ's own record, as at the start of a"
                        + " segment, unless a publisher compresses its batches",
                endpoint.queue(),
                previous + 1);
    }

    /** Nothing is coming. If the publisher compresses everything, no later offset will ever show a gap. */
    void checkEnd() throws IOException, InterruptedException {
        if (endpoint.allowsGaps() || System.nanoTime() - checkedAt < INTERVAL_NANOS) {
            return;
        }
        long count = count();
        if (count > 0 && count != checkedCount && !deliversNewest()) {
            throw pause("does not deliver its newest message");
        }
        checkedCount = count;
        checkedAt = System.nanoTime();
    }

    /** Of offsets, whatever they hold. */
    private long count() throws IOException {
        Channel spare = connection.createChannel();
        try {
            return Integer.toUnsignedLong(
                    spare.queueDeclarePassive(endpoint.queue()).getMessageCount());
        } finally {
            spare.abort();
        }
    }

    /** Reads from the last chunk that holds messages. */
    private boolean deliversNewest() throws IOException, InterruptedException {
        DeliveryChannel channel = DeliveryChannel.ofStream(connection, endpoint.queue(), "last", 1);
        try {
            List<Delivery> taken = channel.take(1, Connector.CONNECT_TIMEOUT);
            channel.throwIfEnded();
            return !taken.isEmpty();
        } finally {
            channel.close();
        }
    }

    private PausedException pause(String problem) {
        return new PausedException("the stream " + endpoint.queue() + " " + problem
                + ". RabbitMQ keeps compressed batches from readers over AMQP, so messages may be missing. If no"
                + " publisher compresses and other readers store their offsets in the stream, or to go on without"
                + " those messages, add allow_gaps=true");
    }
}
