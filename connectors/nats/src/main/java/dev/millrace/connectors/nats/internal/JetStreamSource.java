package dev.millrace.connectors.nats.internal;

import static dev.millrace.core.internal.Printable.quote;
import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.Source;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.Message;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.MessageInfo;
import io.nats.client.impl.Headers;
import java.io.IOException;
import java.time.Duration;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a stream in order from the destination's cursor on, which is {@code 1 <last sequence>}. A consumer cannot be
 * moved back, and deleting it would empty a stream that keeps messages only for its consumers. So what it has delivered
 * past the cursor is read from the stream itself, and what it delivers up to the cursor is passed over.
 */
final class JetStreamSource implements Source {
    private static final Logger LOG = LoggerFactory.getLogger(JetStreamSource.class);
    private static final String CURSOR_PREFIX = "1 ";
    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(3);
    private static final byte[] EMPTY = {};

    private final NatsEndpoint endpoint;
    private final Connection connection;
    private final StreamView stream;
    private final String consumer;
    private final List<String> acknowledgements = new ArrayList<>();
    private @Nullable Puller puller;
    private long position;
    private long deliveredBefore;
    private boolean startIsUnstored;
    private volatile OptionalLong lag = OptionalLong.empty();

    JetStreamSource(NatsEndpoint endpoint, Connection connection, StreamView stream) {
        this.endpoint = endpoint;
        this.connection = connection;
        this.stream = stream;
        consumer = endpoint.name();
    }

    @Override
    public void resume(Cursors cursors) {
        Long cursor = parse(cursors.claim(stream.cursorName()));
        try {
            stream.requireWhole(cursor);
            ConsumerInfo info = stream.consumer(consumer, cursor);
            deliveredBefore = info.getDelivered().getStreamSequence();
            long acknowledged = info.getNumAckPending() == 0
                    ? deliveredBefore
                    : info.getAckFloor().getStreamSequence();
            position = cursor == null ? acknowledged : cursor;
            long start = requireNonNull(parse(cursors.start(stream.cursorName(), CURSOR_PREFIX + position)));
            if (cursor == null && start < position) {
                goBackTo(start);
            }
            startIsUnstored = cursor == null && endpoint.request().continuous();
            lag = OptionalLong.of(info.getNumPending() + info.getNumAckPending());
            acknowledgements.clear();
            if (puller != null) {
                puller.close();
            }
            puller = new Puller(connection, info);
        } catch (IOException | JetStreamApiException | IllegalStateException e) {
            throw endpoint.failure(e);
        }
    }

    /** The destination has lost even its first commit. */
    private void goBackTo(long start) throws IOException, JetStreamApiException {
        if (stream.hasAllAfter(start)) {
            position = start;
        } else {
            LOG.warn(
                    "The destination has no cursor for the stream {}, which no longer has sequence {}, where its rows"
                            + " began. Any that it has lost are not written again",
                    stream.name(),
                    start + 1);
        }
    }

    private static @Nullable Long parse(@Nullable String cursor) {
        if (cursor == null) {
            return null;
        }
        if (!cursor.matches(CURSOR_PREFIX + "\\d{1,18}")) {
            throw new PausedException(
                    "the cursor " + quote(cursor) + " in millrace_cursors is damaged, or from a newer Millrace");
        }
        return Long.valueOf(cursor.substring(CURSOR_PREFIX.length()));
    }

    @Override
    public Batch poll(int maxEntries, Duration wait) {
        List<Entry> entries = new ArrayList<>();
        try {
            catchUp(maxEntries, entries);
            if (entries.isEmpty()) {
                pull(Math.min(maxEntries, endpoint.settings().prefetch()), wait, entries);
            }
        } catch (IOException | JetStreamApiException | InterruptedException e) {
            throw endpoint.failure(e);
        } catch (IllegalStateException e) {
            throw endpoint.failure(new IOException("the connection was lost"));
        }
        if (acknowledgements.isEmpty() && !startIsUnstored) {
            return Batch.EMPTY;
        }
        startIsUnstored = false;
        return new Batch(entries, Map.of(stream.cursorName(), CURSOR_PREFIX + position));
    }

    private void catchUp(int maxEntries, List<Entry> entries) throws IOException, JetStreamApiException {
        long bytes = 0;
        while (position < deliveredBefore && entries.size() < maxEntries && bytes < Batch.MAX_BYTES) {
            MessageInfo stored = stream.after(position);
            if (stored == null || stored.getSeq() > deliveredBefore) {
                position = deliveredBefore;
                return;
            }
            position = stored.getSeq();
            byte[] payload = Objects.requireNonNullElse(stored.getData(), EMPTY);
            bytes += payload.length;
            entries.add(entry(
                    requireNonNull(stored.getSubject()),
                    stored.getHeaders(),
                    payload,
                    requireNonNull(stored.getTime())));
            acknowledgements.add(requireNonNull(puller).acknowledgementSubject(position));
        }
    }

    private void pull(int count, Duration wait, List<Entry> entries)
            throws IOException, InterruptedException, JetStreamApiException {
        long pending = 0;
        for (Message message : requireNonNull(puller).pull(count, wait)) {
            pending = message.metaData().pendingCount();
            acknowledgements.add(message.getReplyTo());
            if (message.metaData().streamSequence() > position) {
                position = message.metaData().streamSequence();
                entries.add(entry(
                        message.getSubject(),
                        message.getHeaders(),
                        message.getData(),
                        message.metaData().timestamp()));
            }
        }
        lag = OptionalLong.of(pending);
    }

    private Entry entry(String subject, @Nullable Headers headers, byte[] payload, ZonedDateTime time) {
        Provenance provenance = new Provenance(
                "nats:" + stream.identity(), Long.toString(position), NatsEndpoint.metadata(subject, headers));
        return endpoint.request().message(subject, payload, time.toInstant().toEpochMilli(), provenance);
    }

    @Override
    public void acknowledge(Batch batch) {
        try {
            acknowledgements.forEach(subject -> connection.publish(subject, EMPTY));
        } catch (IllegalStateException e) {
            throw endpoint.failure(e);
        }
        acknowledgements.clear();
    }

    @Override
    public OptionalLong lag() {
        return lag;
    }

    @Override
    public void close() {
        try {
            connection.flush(FLUSH_TIMEOUT);
        } catch (TimeoutException e) {
            LOG.debug("The last acknowledgements may be lost; the cursor makes up for them", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            Servers.disconnect(connection);
        }
    }
}
