package dev.millrace.connectors.kafka.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.Failures;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Sink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * Forwards entries to a topic. Executors take anything below the highest entry they have seen for a resend, so an entry
 * that failed would be lost if a later one landed first. The first failure therefore stops the producer on the spot.
 */
final class KafkaSink implements Sink {
    private final Cluster cluster;
    private final EnvelopeWriter writer;
    private @Nullable Producer<byte[], byte[]> producer;

    private record Failure(Entry entry, Exception cause) {}

    KafkaSink(Cluster cluster, EnvelopeWriter writer) {
        this.cluster = cluster;
        this.writer = writer;
    }

    @Override
    public @Nullable String claim(String partition) {
        return null;
    }

    @Override
    public boolean decodesPayloads() {
        return false;
    }

    @Override
    public void commit(Batch batch, Rejections rejections) {
        List<Entry> unsent = batch.entries();
        int tooLarge = Integer.MAX_VALUE;
        while (!unsent.isEmpty()) {
            AtomicReference<Failure> firstFailure = new AtomicReference<>();
            unsent = send(unsent, firstFailure, tooLarge);
            Failure failure = firstFailure.get();
            if (failure != null) {
                close();
                if (!(failure.cause() instanceof RecordTooLargeException)) {
                    throw failure(failure.cause());
                }
                reject(failure.entry(), rejections);
                unsent.removeIf(entry -> entry.id().equals(failure.entry().id()));
                tooLarge = Math.min(tooLarge, payloadSize(failure.entry()));
            }
        }
    }

    /**
     * Returns the entries that Kafka did not confirm. One as large as an entry that was refused ends the round, and so
     * fails with nothing behind it that would have to be sent again.
     */
    private List<Entry> send(List<Entry> entries, AtomicReference<Failure> firstFailure, int tooLarge) {
        List<Future<RecordMetadata>> results = new ArrayList<>(entries.size());
        try {
            Producer<byte[], byte[]> sender = producer == null ? cluster.producer() : producer;
            producer = sender;
            for (Entry entry : entries) {
                results.add(sender.send(writer.write(entry), (landed, cause) -> {
                    if (cause != null && firstFailure.compareAndSet(null, new Failure(entry, cause))) {
                        sender.close(Duration.ZERO);
                    }
                }));
                if (payloadSize(entry) >= tooLarge) {
                    break;
                }
            }
            sender.flush();
        } catch (KafkaException | IllegalStateException e) {
            // A producer that a failure has stopped refuses the next record with one of these.
            if (firstFailure.get() == null) {
                close();
                throw failure(e);
            }
        }
        List<Entry> unsent = new ArrayList<>();
        for (int i = 0; i < entries.size(); i++) {
            if (i >= results.size() || !succeeded(results.get(i))) {
                unsent.add(entries.get(i));
            }
        }
        return unsent;
    }

    private boolean succeeded(Future<RecordMetadata> result) {
        try {
            result.get();
            return true;
        } catch (ExecutionException e) {
            return false;
        } catch (InterruptedException e) {
            throw failure(e);
        }
    }

    private void reject(Entry entry, Rejections rejections) {
        rejections.reject(
                entry,
                "with its payload of " + payloadSize(entry) + " bytes, the record is larger than the topic "
                        + writer.topic() + " allows (max.message.bytes)",
                "MESSAGE_TOO_LARGE");
    }

    private static int payloadSize(Entry entry) {
        return entry instanceof Message message
                ? message.payload().length
                : ((Event) entry).details().length();
    }

    private MillraceException failure(Exception cause) {
        return Failures.of("cannot send to " + writer.topic() + " on " + cluster, cause);
    }

    @Override
    public void close() {
        if (producer != null) {
            producer.close(Duration.ZERO);
            producer = null;
        }
    }
}
