package dev.millrace.connectors.nats.internal;

import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.pipeline.Batch;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.Message;
import io.nats.client.PullRequestOptions;
import io.nats.client.Subscription;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.ConsumerInfo;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Asks a consumer for what it has at hand. The client's own ways to pull hide the status that ends an answer, and so
 * wait out their time whenever a batch is not full.
 */
final class Puller {
    private static final Set<Integer> END_OF_ANSWER = Set.of(404, 408);
    private static final Duration SILENCE = Duration.ofMillis(500);

    private final Connection connection;
    private final ConsumerInfo initial;
    private final String consumer;
    private final long largestRequest;
    private final String inboxPrefix;
    private final Subscription inbox;
    private long requests;
    private long deliveries;

    Puller(Connection connection, ConsumerInfo info) {
        this.connection = connection;
        initial = info;
        consumer = info.getStreamName() + "." + info.getName();
        deliveries = info.getDelivered().getConsumerSequence();
        ConsumerConfiguration limits = info.getConsumerConfiguration();
        // A request for more than may be pending would wait for acknowledgements that only follow its end.
        largestRequest = LongStream.of(limits.getMaxAckPending(), limits.getMaxBatch())
                .filter(limit -> limit > 0)
                .min()
                .orElse(Integer.MAX_VALUE);
        inboxPrefix = connection.createInbox() + ".";
        inbox = connection.subscribe(inboxPrefix + "*");
        // Each request bounds its own answer.
        inbox.setPendingLimits(0, 0);
    }

    /** Throws if a delivery went astray, since a cursor must not pass it. */
    List<Message> pull(int wanted, Duration wait) throws IOException, InterruptedException, JetStreamApiException {
        int count = (int) Math.min(wanted, largestRequest);
        // Without an expiry first, which would cut the delivery of a backlog short.
        List<Message> atHand = request(count, 0);
        return atHand.isEmpty() && wait.toMillis() > 0 ? request(count, wait.toMillis()) : atHand;
    }

    private List<Message> request(int count, long expiryMillis)
            throws IOException, InterruptedException, JetStreamApiException {
        String replyTo = inboxPrefix + ++requests;
        connection.publish(
                "$JS.API.CONSUMER.MSG.NEXT." + consumer,
                replyTo,
                PullRequestOptions.builder(count)
                        .noWait()
                        .expiresIn(expiryMillis)
                        .maxBytes(Math.max(Batch.MAX_BYTES, 2 * connection.getMaxPayload()))
                        .build()
                        .serialize());
        List<Message> messages = new ArrayList<>();
        while (messages.size() < count) {
            Message message = next(SILENCE.plusMillis(expiryMillis));
            if (message == null) {
                break;
            } else if (!message.isStatusMessage()) {
                if (message.metaData().consumerSequence() != ++deliveries) {
                    throw astray();
                }
                messages.add(message);
            } else if (message.getSubject().equals(replyTo)) {
                if (messages.isEmpty()
                        && !END_OF_ANSWER.contains(message.getStatus().getCode())) {
                    throw new IOException(message.getStatus().getMessage());
                }
                break;
            }
        }
        return messages;
    }

    /** Null once the request has ended without a word, as one does that expires while messages are delivered. */
    private @Nullable Message next(Duration wait) throws IOException, InterruptedException, JetStreamApiException {
        Message message = inbox.nextMessage(wait);
        if (message != null) {
            return message;
        }
        ConsumerInfo now = connection.jetStreamManagement().getConsumerInfo(initial.getStreamName(), initial.getName());
        if (now.getNumWaiting() == 0 && now.getDelivered().getConsumerSequence() == deliveries) {
            return null;
        }
        message = inbox.nextMessage(Connector.CONNECT_TIMEOUT);
        if (message == null) {
            throw astray();
        }
        return message;
    }

    private IOException astray() {
        return new IOException("a message was lost on the way, or went to another reader of " + consumer);
    }

    /** Where to acknowledge a message that was delivered to an earlier connection. */
    String acknowledgementSubject(long sequence) {
        return "$JS.ACK." + consumer + ".1." + sequence + ".0.0.0";
    }

    void close() {
        inbox.unsubscribe();
    }
}
