package dev.millrace.sql.internal.history;

import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The table {@code messages}. */
public final class MessageRows extends HistoryRows {
    public MessageRows() {
        super(BuiltInTables.MESSAGES, MessageRows::add);
    }

    private static void add(DataRecord record, List<@Nullable Object[]> rows) {
        if (record.entry() instanceof Message message) {
            RowHeap.requireFor(message.payload());
            PayloadText payload = PayloadText.of(message.payload());
            rows.add(new @Nullable Object[] {
                message.id(),
                Instant.ofEpochMilli(message.time()),
                message.topic(),
                payload.text(),
                payload.base64(),
                record.payload().number(),
                (long) message.qos(),
                message.retain(),
                message.client().id(),
                message.client().username(),
                userProperties(message.properties())
            });
        }
    }

    /** A name that is repeated has an array of its values. */
    private static @Nullable String userProperties(MessageProperties properties) {
        if (properties.user().isEmpty()) {
            return null;
        }
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        for (MessageProperties.UserProperty property : properties.user()) {
            String name = property.name();
            if (!json.has(name)) {
                json.put(name, property.value());
            } else if (json.get(name).isArray()) {
                json.withArrayProperty(name).add(property.value());
            } else {
                json.set(name, json.arrayNode().add(json.get(name)).add(property.value()));
            }
        }
        return json.toString();
    }
}
