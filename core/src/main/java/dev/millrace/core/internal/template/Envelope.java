package dev.millrace.core.internal.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.payload.JsonText;
import dev.millrace.core.internal.payload.PayloadFields;
import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.payload.RowHeap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** An entry while its placeholders are read: its JSON is parsed once, and only if one of them asks. */
public final class Envelope {
    private final Entry entry;
    private @Nullable PayloadText text;
    private @Nullable Function<JsonPath, @Nullable Object> fields;

    public Envelope(Entry entry) {
        this.entry = entry;
    }

    Entry entry() {
        return entry;
    }

    Message message() {
        return (Message) entry;
    }

    Event event() {
        return (Event) entry;
    }

    /** A message's payload, or an event's details. However often a template names it, there is one copy. */
    PayloadText text() {
        if (text == null) {
            RowHeap.requireFor(bytes());
            text = PayloadText.of(bytes());
        }
        return text;
    }

    @Nullable
    Object field(JsonPath path) {
        if (fields == null) {
            fields = parse();
        }
        return fields.apply(path);
    }

    private Function<JsonPath, @Nullable Object> parse() {
        byte[] bytes = bytes();
        if (bytes.length <= JsonText.SHORT) {
            JsonNode tree = PayloadJson.parse(bytes);
            return path -> tree == null ? null : path.valueIn(tree);
        }
        PayloadFields large = PayloadFields.of(bytes, text());
        return path -> large == null ? null : large.at(path.steps());
    }

    private byte[] bytes() {
        return entry instanceof Event event
                ? event.details().getBytes(UTF_8)
                : message().payload();
    }
}
