package dev.millrace.broker.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.journal.Change.Occurred;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.log.internal.LogReader;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes a pipeline's entries from records. Every feed shows it every record, so it decodes no more than it must. For one
 * thread at a time.
 */
public final class EntryDecoder {
    private final Predicate<String> wantedTopics;
    private final Set<Event.Type> wantedEvents;
    private final String node;
    private final Recurring<String> topics = new Recurring<>(utf8 -> new String(utf8, UTF_8));
    private final Recurring<Client> clients = new Recurring<>(encoded -> new Sender(encoded).client());

    public EntryDecoder(Predicate<String> wantedTopics, Set<Event.Type> wantedEvents, String node) {
        this.wantedTopics = wantedTopics;
        this.wantedEvents = wantedEvents;
        this.node = node;
    }

    /** The reader's current record, if it is a message or an event that is wanted. */
    public @Nullable Entry decode(LogReader reader) {
        FieldReader in = new FieldReader(reader.body());
        RecordType type = ChangeDecoder.type(in);
        if (type == RecordType.PUBLISHED) {
            return message(in, reader);
        }
        return type == RecordType.OCCURRED && !wantedEvents.isEmpty() ? event(reader) : null;
    }

    /** Whether {@link #decode} would give an entry, for less. */
    public boolean wants(LogReader reader) {
        FieldReader in = new FieldReader(reader.body());
        if (ChangeDecoder.type(in) != RecordType.PUBLISHED) {
            return decode(reader) != null;
        }
        in.number();
        in.view();
        return wantedTopics.test(topics.of(in.view()));
    }

    /** The fields are those that {@link ChangeEncoder} writes for a publication. */
    private @Nullable Message message(FieldReader in, LogReader reader) {
        long time = in.number();
        ByteBuffer sender = in.view();
        String topic = topics.of(in.view());
        if (!wantedTopics.test(topic)) {
            return null;
        }
        int qos = in.integer();
        boolean retain = in.flag();
        Content content = ChangeDecoder.content(in);
        return new Message(
                EntryIds.of(reader.epoch(), reader.offset()),
                time,
                node,
                clients.of(sender),
                topic,
                content.payload(),
                qos,
                retain,
                content.decodeProperties(),
                null);
    }

    private @Nullable Event event(LogReader reader) {
        Occurred event = (Occurred) ChangeDecoder.decode(reader.body());
        if (!wantedEvents.contains(event.type())) {
            return null;
        }
        return new Event(
                EntryIds.of(reader.epoch(), reader.offset()),
                event.time(),
                node,
                event.client(),
                event.type(),
                event.sessionId(),
                event.address(),
                event.details());
    }
}
