package dev.millrace.connectors.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.record.DataRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** The headers of one forwarded record, and the entry that they describe. */
final class EnvelopeReader {
    private final ConsumerRecord<byte[], byte[]> record;
    private final Map<String, byte[]> fields = new HashMap<>();
    private final List<UserProperty> userProperties = new ArrayList<>();
    private final Map<String, String> metadata = new LinkedHashMap<>();

    EnvelopeReader(ConsumerRecord<byte[], byte[]> record) {
        this.record = record;
        for (Header header : record.headers()) {
            String name = header.key();
            byte[] value = RecordReader.orEmpty(header.value());
            if (name.startsWith(EnvelopeHeaders.USER_PROPERTY_PREFIX)) {
                userProperties.add(new UserProperty(
                        name.substring(EnvelopeHeaders.USER_PROPERTY_PREFIX.length()), new String(value, UTF_8)));
            } else if (name.startsWith(EnvelopeHeaders.METADATA_PREFIX)) {
                metadata.put(name.substring(EnvelopeHeaders.METADATA_PREFIX.length()), new String(value, UTF_8));
            } else {
                fields.put(name, value);
            }
        }
    }

    /** Null if the headers only look like ours. */
    @Nullable
    Entry entry() {
        try {
            int version = Integer.parseInt(required(EnvelopeHeaders.VERSION));
            if (version > Integer.parseInt(EnvelopeHeaders.CURRENT_VERSION) && fields.containsKey(EnvelopeHeaders.ID)) {
                throw new PausedException("offset " + record.offset() + " of " + record.topic() + "-"
                        + record.partition() + " was forwarded by a newer Millrace; upgrade this one");
            }
            return restore();
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    /** Null if the entry's order tells nothing of resends. */
    @Nullable
    ForwarderOrigin origin(Entry entry) {
        String forwarder = text(EnvelopeHeaders.FORWARDER);
        return forwarder == null ? null : ForwarderOrigin.of(forwarder, entry.position(), index());
    }

    private int index() {
        String index = text(EnvelopeHeaders.INDEX);
        int number = index == null ? DataRecord.WHOLE : Integer.parseInt(index);
        if (index != null && number < 0) {
            throw new IllegalArgumentException("the index is negative");
        }
        return number;
    }

    /** A record that was split from a message is a message of its own here, under the record's id. */
    private Entry restore() {
        String suffix = index() == DataRecord.WHOLE ? "" : "." + index();
        String id = required(EnvelopeHeaders.ID) + suffix;
        EntryPosition position = EntryPosition.ofId(required(EnvelopeHeaders.ID));
        long time = Long.parseLong(required(EnvelopeHeaders.TIME));
        String node = required(EnvelopeHeaders.NODE);
        Client client = new Client(
                text(EnvelopeHeaders.CLIENT_ID), text(EnvelopeHeaders.USERNAME), text(EnvelopeHeaders.CERTIFICATE_CN));
        byte[] value = RecordReader.orEmpty(record.value());
        String eventType = text(EnvelopeHeaders.EVENT_TYPE);
        if (eventType != null) {
            return new Event(
                    id,
                    time,
                    node,
                    client,
                    Event.Type.valueOf(eventType),
                    text(EnvelopeHeaders.SESSION_ID),
                    text(EnvelopeHeaders.IP_ADDRESS),
                    new String(value, UTF_8),
                    position,
                    index());
        }
        String source = text(EnvelopeHeaders.SOURCE);
        return new Message(
                id,
                time,
                node,
                client,
                new String(RecordReader.orEmpty(record.key()), UTF_8),
                value,
                Integer.parseInt(required(EnvelopeHeaders.QOS)),
                fields.containsKey(EnvelopeHeaders.RETAIN),
                properties(),
                source == null ? null : new Provenance(source, required(EnvelopeHeaders.SOURCE_ID) + suffix, metadata),
                position,
                index());
    }

    private MessageProperties properties() {
        String expiry = text(EnvelopeHeaders.EXPIRY);
        return new MessageProperties(
                fields.containsKey(EnvelopeHeaders.UTF8_PAYLOAD),
                expiry == null ? null : Long.valueOf(expiry),
                text(EnvelopeHeaders.CONTENT_TYPE),
                text(EnvelopeHeaders.RESPONSE_TOPIC),
                fields.get(EnvelopeHeaders.CORRELATION_DATA),
                userProperties);
    }

    private @Nullable String text(String name) {
        byte[] value = fields.get(name);
        return value == null ? null : new String(value, UTF_8);
    }

    private String required(String name) {
        String value = text(name);
        if (value == null) {
            throw new IllegalArgumentException("the header " + name + " is missing");
        }
        return value;
    }
}
