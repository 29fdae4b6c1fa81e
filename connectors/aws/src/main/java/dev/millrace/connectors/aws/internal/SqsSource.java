package dev.millrace.connectors.aws.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.BatchResultErrorEntry;
import software.amazon.awssdk.services.sqs.model.ChangeMessageVisibilityBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.DeleteMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.MessageSystemAttributeName;

/** Receives a queue's messages, and deletes them once they are committed. */
final class SqsSource implements Source {
    private static final Logger LOG = LoggerFactory.getLogger(SqsSource.class);
    private static final int PER_REQUEST = 10;
    private static final String BASE64_MARK = "aws_binary_encoded";
    private static final Duration SHORT_POLL_PAUSE = Duration.ofMillis(100);
    private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(3);

    /** The visibility timeout runs while a batch is filled. */
    private static final long MAX_FILLING_NANOS = Duration.ofSeconds(1).toNanos();

    private final SqsEndpoint endpoint;
    private final SqsClient client;
    private final String url;
    private final String arn;

    /** By id: a message may come twice, and then only its last receipt can delete it. */
    private final Map<String, Message> held = new LinkedHashMap<>();

    /** Whether to take one message only, until the destination has shown that it commits. */
    private boolean sparing;

    /** A queue that counts receives moves a message to its dead-letter queue after a few. */
    SqsSource(SqsEndpoint endpoint, SqsClient client, String url, String arn, boolean countsReceives) {
        sparing = countsReceives;
        this.endpoint = endpoint;
        this.client = client;
        this.url = url;
        this.arn = arn;
    }

    @Override
    public void resume(Cursors cursors) {}

    @Override
    public Batch poll(int wanted, Duration wait) {
        int maxEntries = sparing ? 1 : wanted;
        try {
            long bytes = awaitFirst(maxEntries, wait);
            long start = System.nanoTime();
            long last = bytes;
            while (last > 0
                    && held.size() < maxEntries
                    && bytes < Batch.MAX_BYTES
                    && System.nanoTime() - start < MAX_FILLING_NANOS) {
                last = receive(maxEntries, 0);
                bytes += last;
            }
        } catch (SdkException | InterruptedException e) {
            throw endpoint.failure(e);
        }
        return new Batch(held.values().stream().map(this::entry).toList(), Map.of());
    }

    private long awaitFirst(int maxEntries, Duration wait) throws InterruptedException {
        long deadline = System.nanoTime() + wait.toNanos();
        while (true) {
            // Rounded up, since only a long poll asks all of the queue's servers.
            long seconds = Math.max(
                    1,
                    Duration.ofNanos(deadline - System.nanoTime())
                            .plusMillis(999)
                            .toSeconds());
            long bytes = receive(maxEntries, (int) Math.min(seconds, endpoint.longPollSeconds()));
            if (bytes > 0 || System.nanoTime() - deadline >= 0) {
                return bytes;
            }
            Thread.sleep(SHORT_POLL_PAUSE.toMillis());
        }
    }

    /**
     * Returns the size of those that are new, which is zero only if there are none. That ends a batch when a short
     * visibility timeout brings its own messages back, each time with a higher receive count.
     */
    private long receive(int maxEntries, int waitSeconds) {
        List<Message> messages = client.receiveMessage(request -> request.queueUrl(url)
                        .maxNumberOfMessages(Math.min(PER_REQUEST, maxEntries - held.size()))
                        .waitTimeSeconds(waitSeconds)
                        .messageAttributeNames("All")
                        .messageSystemAttributeNames(
                                MessageSystemAttributeName.SENT_TIMESTAMP, MessageSystemAttributeName.MESSAGE_GROUP_ID))
                .messages();
        long bytes = 0;
        for (Message message : messages) {
            bytes += held.put(message.messageId(), message) == null
                    ? message.body().length() + 1L
                    : 0;
        }
        return bytes;
    }

    private Entry entry(Message message) {
        Map<String, String> metadata = new LinkedHashMap<>();
        message.messageAttributes()
                .forEach((name, value) -> metadata.put(
                        name,
                        value.binaryValue() == null
                                ? value.stringValue()
                                : PayloadText.of(value.binaryValue().asByteArray())
                                        .text()));
        String group = message.attributes().get(MessageSystemAttributeName.MESSAGE_GROUP_ID);
        if (group != null) {
            metadata.put("sqs_message_group_id", group);
        }
        String sent = message.attributes().get(MessageSystemAttributeName.SENT_TIMESTAMP);
        return endpoint.request()
                .message(
                        endpoint.name(),
                        payload(message.body(), endpoint.base64() || "true".equals(metadata.get(BASE64_MARK))),
                        sent == null ? System.currentTimeMillis() : Long.parseLong(sent),
                        new Provenance(arn, message.messageId(), metadata));
    }

    /** A body that should be Base64 but is not is kept as it came. */
    private static byte[] payload(String body, boolean base64) {
        try {
            return base64 ? Base64.getDecoder().decode(body) : body.getBytes(UTF_8);
        } catch (IllegalArgumentException e) {
            return body.getBytes(UTF_8);
        }
    }

    @Override
    public void acknowledge(Batch batch) {
        sparing = false;
        try {
            while (!held.isEmpty()) {
                List<DeleteMessageBatchRequestEntry> part =
                        takeHeld((id, receipt) -> DeleteMessageBatchRequestEntry.builder()
                                .id(id)
                                .receiptHandle(receipt)
                                .build());
                List<BatchResultErrorEntry> failed = client.deleteMessageBatch(
                                request -> request.queueUrl(url).entries(part))
                        .failed();
                if (!failed.isEmpty()) {
                    LOG.warn(
                            "{} stored messages of {} were not deleted, and will come again: {}",
                            failed.size(),
                            endpoint.name(),
                            failed.get(0).code());
                }
            }
        } catch (SdkException e) {
            throw endpoint.failure(e);
        }
    }

    /** Removes as many as one request takes. */
    private <T> List<T> takeHeld(BiFunction<String, String, T> describe) {
        List<T> part = new ArrayList<>();
        Iterator<Message> messages = held.values().iterator();
        while (messages.hasNext() && part.size() < PER_REQUEST) {
            part.add(describe.apply(
                    Integer.toString(part.size()), messages.next().receiptHandle()));
            messages.remove();
        }
        return part;
    }

    @Override
    public OptionalLong lag() {
        return OptionalLong.empty();
    }

    /** Hands back what was not committed, so that the next run need not wait out the visibility timeout. */
    @Override
    public void close() {
        try (client) {
            while (!held.isEmpty()) {
                List<ChangeMessageVisibilityBatchRequestEntry> part =
                        takeHeld((id, receipt) -> ChangeMessageVisibilityBatchRequestEntry.builder()
                                .id(id)
                                .receiptHandle(receipt)
                                .visibilityTimeout(0)
                                .build());
                client.changeMessageVisibilityBatch(request -> request.queueUrl(url)
                        .entries(part)
                        .overrideConfiguration(call -> call.apiCallTimeout(RELEASE_TIMEOUT)));
            }
        } catch (SdkException e) {
            LOG.warn("Messages of {} will return only after their visibility timeout", endpoint.name());
        }
    }
}
