package dev.millrace.connectors.amqp.internal;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.Delivery;
import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.pipeline.PausedException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * Pauses for the messages that a stream keeps from readers over AMQP, which are those in compressed batches. RabbitMQ
 * passes over them without a word, just as it does over its records of readers' and publishers' positions. So the only
 * signs are offsets that do not come, and a stream that is not empty but has no last message.
 */
final class WithheldMessages {
    private static final long INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();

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

    /**
     * No offset from the first up to the second was delivered. Over AMQP, compressed messages look just like RabbitMQ's
     * own records, and at a stream's start like messages that have expired, so only the stream protocol can tell.
     */
    void checkUndelivered(long from, long delivered) throws IOException {
        if (endpoint.allowsGaps() || from == delivered) {
            return;
        }
        if (!endpoint.server().hasStreamPort()) {
            throw new PausedException("the stream " + endpoint.queue() + " does not deliver " + offsets(from, delivered)
                    + (from == 0
                            ? ". That is usual once its oldest messages have expired"
                            : ". That is usual for RabbitMQ's own records")
                    + ", but compressed batches look the same over AMQP, and would be lost. Add allow_gaps=true to the URI if"
                    + " no stream client publishes with compression; messages that expire past the cursor still pause the"
                    + " source. Or add stream_port=5552 so that Millrace can ask");
        }
        long message = endpoint.server().firstMessageFrom(endpoint.queue(), from);
        if (message < delivered) {
            throw pause("has messages in " + offsets(message, delivered) + " that it does not deliver");
        }
        if (message > delivered) {
            throw new IOException("the offset " + delivered + " has expired while it was read");
        }
    }

    private static String offsets(long from, long until) {
        return until == from + 1 ? "its offset " + from : "its offsets " + from + " to " + (until - 1);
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
                + ". RabbitMQ keeps compressed batches from readers over AMQP. To go on without those messages, add"
                + " allow_gaps=true");
    }
}
