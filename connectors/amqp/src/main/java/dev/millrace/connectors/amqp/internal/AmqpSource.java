package dev.millrace.connectors.amqp.internal;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.ShutdownSignalException;
import dev.millrace.core.internal.connector.FreshIds;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.Source;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Consumes a queue. A quorum queue holds each message that is sent but not acknowledged against its delivery limit, so
 * that is sent only one until the destination has committed it, and never more than the reader's limit leaves.
 */
final class AmqpSource implements Source {
    private final AmqpEndpoint endpoint;
    private final Connection connection;
    private final DeliveryChannel deliveries;
    private final boolean sparing;
    private final long limit;
    private final FreshIds ids = new FreshIds();
    private List<Delivery> unacknowledged = List.of();
    private long acknowledged;

    /** How many messages the server may have sent in all. */
    private long granted;

    AmqpSource(AmqpEndpoint endpoint, Channel channel, String queue, QueueKind kind, long limit) throws IOException {
        this.endpoint = endpoint;
        this.limit = limit;
        connection = channel.getConnection();
        sparing = kind == QueueKind.QUORUM;
        deliveries = new DeliveryChannel(channel, queue);
        consume(sparing ? 1 : endpoint.prefetch());
    }

    private void consume(int prefetch) throws IOException {
        deliveries.consume(prefetch, Map.of());
        granted = acknowledged + prefetch;
    }

    @Override
    public void resume(Cursors cursors) {}

    @Override
    public Batch poll(int maxEntries, Duration wait) {
        try {
            unacknowledged = deliveries.isFlowing() ? deliveries.take(maxEntries, wait) : List.of();
            if (unacknowledged.isEmpty() && !deliveries.isFlowing() && acknowledged < limit) {
                consume((int) Math.min(endpoint.boundedPrefetch(), limit - acknowledged));
                unacknowledged = deliveries.take(maxEntries, wait);
            }
            // What is in hand will be delivered again, unless the queue has ended with the connection.
            if (unacknowledged.isEmpty() || !endpoint.subscribes()) {
                deliveries.throwIfEnded();
            }
        } catch (IOException | ShutdownSignalException | InterruptedException e) {
            throw endpoint.failure(e);
        }
        return new Batch(
                unacknowledged.stream()
                        .map(delivery -> endpoint.entry(
                                delivery, ids.unless(delivery.getProperties().getMessageId())))
                        .toList(),
                Map.of());
    }

    @Override
    public void acknowledge(Batch batch) {
        int count = unacknowledged.size();
        if (count == 0) {
            return;
        }
        try {
            // A consumer's prefetch count cannot be changed, and each acknowledgement would let another message in.
            if (sparing && (acknowledged == 0 || granted + count > limit)) {
                deliveries.cancel(granted);
            }
            deliveries.acknowledgeUpTo(unacknowledged.get(count - 1));
        } catch (IOException | ShutdownSignalException e) {
            throw endpoint.failure(e);
        }
        unacknowledged = List.of();
        acknowledged += count;
        granted += count;
    }

    @Override
    public OptionalLong lag() {
        return OptionalLong.empty();
    }

    @Override
    public void close() {
        try {
            deliveries.close();
        } catch (IOException e) {
            throw endpoint.failure(e);
        } finally {
            connection.abort(AmqpEndpoint.CLOSE_TIMEOUT_MILLIS);
        }
    }
}
