package dev.millrace.core.internal.record;

import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The record of an event, for a destination that has one form for all that it stores. Its topic is {@code $events/<type>},
 * which no filter's named level can match. Unless it has columns, it also holds who and what the event is about.
 */
public record EventAsMessage(DataRecord original, Message entry) implements DataRecord {
    /** The record of a message stays as it is. */
    public static DataRecord of(DataRecord record) {
        return record.entry() instanceof Event event
                ? new EventAsMessage(record, event.asMessage("$events/" + event.type()))
                : record;
    }

    /** Undoes {@link #of}. */
    public static DataRecord originalOf(DataRecord record) {
        return record instanceof EventAsMessage event ? event.original : record;
    }

    @Override
    public int index() {
        return original.index();
    }

    @Override
    public Instant time() {
        return original.time();
    }

    @Override
    public Payload payload() {
        return original.payload();
    }

    @Override
    public Payload content() {
        Payload content = original.content();
        return original.columns() == null ? new Described((Event) original.entry(), content) : content;
    }

    @Override
    public List<@Nullable Object> key() {
        return original.key();
    }

    @Override
    public @Nullable String fault() {
        return original.fault();
    }

    private record Described(Event event, Payload fields) implements Payload {
        @Override
        public String text() {
            return fields.text();
        }

        @Override
        public @Nullable Double number() {
            return fields.number();
        }

        @Override
        public @Nullable Object at(List<Object> path) {
            return fields.at(path);
        }

        @Override
        public void walk(LeafVisitor visitor) {
            fields.walk(new DescribingVisitor(event, visitor));
        }
    }

    /** Begins each row with the event's common fields, under the names of their placeholders. */
    private record DescribingVisitor(Event event, LeafVisitor visitor) implements LeafVisitor {
        @Override
        public void start() {
            visitor.start();
        }

        @Override
        public void row(int index) {
            visitor.row(index);
            add("eventType", event.type().name());
            add("clientId", event.client().id());
            add("username", event.client().username());
            add("clientCertCn", event.client().certificateCn());
            add("sessionId", event.sessionId());
            add("ipAddress", event.ipAddress());
        }

        private void add(String key, @Nullable String text) {
            if (text != null) {
                visitor.leaf(key, text, text);
            }
        }

        @Override
        public void enter(String key) {
            visitor.enter(key);
        }

        @Override
        public void leave() {
            visitor.leave();
        }

        @Override
        public void leaf(String key, @Nullable Object value, String sent) {
            visitor.leaf(key, value, sent);
        }
    }
}
