package dev.millrace.connectors.nats.internal;

import dev.millrace.core.internal.pipeline.PausedException;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.ConsumerInfo;
import io.nats.client.api.DeliverPolicy;
import io.nats.client.api.MessageInfo;
import io.nats.client.api.RetentionPolicy;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.StreamInfo;
import io.nats.client.api.StreamState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The part of a stream that one subject selects. */
final class StreamView {
    private static final Logger LOG = LoggerFactory.getLogger(StreamView.class);
    private static final int NO_SUCH_CONSUMER = 10014;
    private static final int NO_SUCH_MESSAGE = 10037;
    private static final int NO_SUCH_STREAM = 10059;
    private static final long NEW_STREAM_MESSAGES = 1_000_000;
    private static final Duration PASSING_CONSUMER_LIFE = Duration.ofMinutes(1);

    private final JetStreamManagement api;
    private final NatsEndpoint.Settings settings;
    private final StreamConfiguration stream;
    private final String identity;

    private StreamView(JetStreamManagement api, NatsEndpoint.Settings settings, StreamInfo info) {
        this.api = api;
        this.settings = settings;
        stream = info.getConfiguration();
        identity = identityOf(info);
    }

    /** Null if the settings name a stream that does not exist. */
    static @Nullable StreamView find(Connection connection, NatsEndpoint.Settings settings)
            throws IOException, JetStreamApiException {
        if (!connection.getServerInfo().isJetStreamAvailable()) {
            throw new IOException("the server has no JetStream; to read without it, set no_jetstream=true");
        }
        JetStreamManagement api = connection.jetStreamManagement();
        String name = settings.stream();
        if (name == null) {
            List<String> names = api.getStreamNames(settings.subject());
            if (names.size() != 1) {
                throw new IOException(
                        names.isEmpty()
                                ? "no stream holds the subject; set stream to create one, or no_jetstream=true"
                                : "the subject spans the streams " + names + "; set stream to one of them");
            }
            name = names.get(0);
        }
        try {
            return new StreamView(api, settings, api.getStreamInfo(name));
        } catch (JetStreamApiException e) {
            rethrowUnless(NO_SUCH_STREAM, e);
            return null;
        }
    }

    /** A new stream takes all subjects beneath its name if ours is one of them, as mq-bridge's publishers expect. */
    static StreamView findOrCreate(Connection connection, NatsEndpoint.Settings settings)
            throws IOException, JetStreamApiException {
        StreamView found = find(connection, settings);
        if (found != null) {
            return found;
        }
        String prefix = settings.stream() + ".";
        JetStreamManagement api = connection.jetStreamManagement();
        StreamInfo created = api.addStream(StreamConfiguration.builder()
                .name(settings.stream())
                .subjects(settings.subject().startsWith(prefix) ? prefix + ">" : settings.subject())
                .maxMessages(NEW_STREAM_MESSAGES)
                .build());
        return new StreamView(api, settings, created);
    }

    private static String identityOf(StreamInfo info) {
        return info.getConfiguration().getName() + "/"
                + info.getCreateTime().toInstant().toEpochMilli();
    }

    String name() {
        return stream.getName();
    }

    /** Differs once the stream is deleted and created again. */
    String identity() {
        return identity;
    }

    String cursorName() {
        return identity + "/" + settings.subject();
    }

    /** Throws if what follows the cursor is not what followed it when it was committed. */
    void requireWhole(@Nullable Long cursor) throws IOException, JetStreamApiException {
        StreamInfo now = api.getStreamInfo(name());
        if (!identityOf(now).equals(identity)) {
            throw new IOException("the stream was deleted and created again");
        }
        if (cursor == null) {
            return;
        }
        StreamState state = now.getStreamState();
        boolean trimmed = state.getFirstSequence() > cursor + 1;
        boolean allOurs = settings.subject().equals(">") || stream.getSubjects().equals(List.of(settings.subject()));
        if ((trimmed && allOurs) || state.getLastSequence() < cursor) {
            throw new PausedException("the stream " + name() + " no longer has what followed sequence " + cursor
                    + ", so messages are missing; to go on without them, delete the row for " + cursorName()
                    + " from millrace_cursors");
        }
        if (trimmed && stream.getRetentionPolicy() == RetentionPolicy.Limits) {
            LOG.warn(
                    "Sequences {} to {} of the stream {} were deleted unread; any of {} among them are missing",
                    cursor + 1,
                    state.getFirstSequence() - 1,
                    name(),
                    settings.subject());
        }
    }

    boolean hasAllAfter(long sequence) throws IOException, JetStreamApiException {
        return api.getStreamInfo(name()).getStreamState().getFirstSequence() <= sequence + 1;
    }

    /** Creates it if it is missing, to start after the cursor. */
    ConsumerInfo consumer(String name, @Nullable Long cursor) throws IOException, JetStreamApiException {
        try {
            return api.getConsumerInfo(name(), name);
        } catch (JetStreamApiException e) {
            rethrowUnless(NO_SUCH_CONSUMER, e);
        }
        ConsumerConfiguration.Builder consumer = ConsumerConfiguration.builder()
                .durable(name)
                .filterSubject(settings.subject())
                .deliverPolicy(settings.start())
                .ackPolicy(AckPolicy.Explicit)
                .maxAckPending(Integer.MAX_VALUE);
        // A work queue must be read from its start, but has dropped what was acknowledged.
        if (cursor != null && stream.getRetentionPolicy() != RetentionPolicy.WorkQueue) {
            consumer.deliverPolicy(DeliverPolicy.ByStartSequence).startSequence(cursor + 1);
        }
        if (settings.passing()) {
            consumer.inactiveThreshold(PASSING_CONSUMER_LIFE);
        }
        return api.addOrUpdateConsumer(name(), consumer.build());
    }

    /** Read from the stream itself, with no consumer involved; null if there is none. */
    @Nullable
    MessageInfo after(long sequence) throws IOException, JetStreamApiException {
        try {
            return api.getNextMessage(name(), sequence + 1, settings.subject());
        } catch (JetStreamApiException e) {
            rethrowUnless(NO_SUCH_MESSAGE, e);
            return null;
        }
    }

    private static void rethrowUnless(int code, JetStreamApiException failure) throws JetStreamApiException {
        if (failure.getApiErrorCode() != code) {
            throw failure;
        }
    }
}
