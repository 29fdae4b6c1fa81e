package dev.millrace.connectors.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.record.DataRecord;
import java.util.Objects;
import java.util.UUID;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Turns entries into records. Each has a key, so that a resend goes to the partition of the first try. The record's
 * timestamp is left to the producer: an old one could have retention delete a backlog as it arrives.
 */
final class EnvelopeWriter {
    private static final byte[] PLAIN_VERSION = EnvelopeHeaders.PLAIN_VERSION.getBytes(UTF_8);
    private static final byte[] SPLIT_VERSION = EnvelopeHeaders.CURRENT_VERSION.getBytes(UTF_8);

    private final String topic;
    private final byte @Nullable [] forwarder;

    /** The cursor's id is null unless entries come in the order of the log. */
    EnvelopeWriter(String topic, @Nullable String cursorId) {
        this.topic = topic;
        forwarder = cursorId == null
                ? null
                : Long.toHexString(
                                UUID.nameUUIDFromBytes(cursorId.getBytes(UTF_8)).getMostSignificantBits())
                        .getBytes(UTF_8);
    }

    String topic() {
        return topic;
    }

    ProducerRecord<byte[], byte[]> write(DataRecord from) {
        Entry entry = from.entry();
        byte[] shaped = from.json();
        if (entry instanceof Message message) {
            ProducerRecord<byte[], byte[]> record =
                    start(from, message.topic(), shaped == null ? message.payload() : shaped);
            describe(message, shaped != null, record.headers());
            return record;
        }
        Event event = (Event) entry;
        ProducerRecord<byte[], byte[]> record = start(
                from,
                Objects.requireNonNullElse(entry.client().id(), ""),
                shaped == null ? event.details().getBytes(UTF_8) : shaped);
        add(record.headers(), EnvelopeHeaders.EVENT_TYPE, event.type().name());
        add(record.headers(), EnvelopeHeaders.SESSION_ID, event.sessionId());
        add(record.headers(), EnvelopeHeaders.IP_ADDRESS, event.ipAddress());
        return record;
    }

    private ProducerRecord<byte[], byte[]> start(DataRecord from, String key, byte[] value) {
        Entry entry = from.entry();
        boolean split = from.index() != DataRecord.WHOLE;
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, key.getBytes(UTF_8), value);
        Headers headers = record.headers();
        headers.add(EnvelopeHeaders.VERSION, split ? SPLIT_VERSION : PLAIN_VERSION);
        if (forwarder != null) {
            headers.add(EnvelopeHeaders.FORWARDER, forwarder);
        }
        add(headers, EnvelopeHeaders.ID, entry.id());
        add(headers, EnvelopeHeaders.INDEX, split ? from.index() : null);
        add(headers, EnvelopeHeaders.TIME, entry.time());
        add(headers, EnvelopeHeaders.NODE, entry.node());
        add(headers, EnvelopeHeaders.CLIENT_ID, entry.client().id());
        add(headers, EnvelopeHeaders.USERNAME, entry.client().username());
        add(headers, EnvelopeHeaders.CERTIFICATE_CN, entry.client().certificateCn());
        return record;
    }

    private static void describe(Message message, boolean shaped, Headers headers) {
        MessageProperties properties = message.properties();
        add(headers, EnvelopeHeaders.QOS, message.qos());
        add(headers, EnvelopeHeaders.RETAIN, message.retain() ? true : null);
        add(headers, EnvelopeHeaders.UTF8_PAYLOAD, (shaped || properties.utf8Payload()) ? true : null);
        add(headers, EnvelopeHeaders.EXPIRY, properties.expirySeconds());
        add(headers, EnvelopeHeaders.CONTENT_TYPE, shaped ? "application/json" : properties.contentType());
        add(headers, EnvelopeHeaders.RESPONSE_TOPIC, properties.responseTopic());
        if (properties.correlationData() != null) {
            headers.add(EnvelopeHeaders.CORRELATION_DATA, properties.correlationData());
        }
        for (MessageProperties.UserProperty property : properties.user()) {
            add(headers, EnvelopeHeaders.USER_PROPERTY_PREFIX + property.name(), property.value());
        }
        Provenance provenance = message.provenance();
        if (provenance != null) {
            add(headers, EnvelopeHeaders.SOURCE, provenance.source());
            add(headers, EnvelopeHeaders.SOURCE_ID, provenance.id());
            provenance.metadata().forEach((name, value) -> add(headers, EnvelopeHeaders.METADATA_PREFIX + name, value));
        }
    }

    private static void add(Headers headers, String name, @Nullable Object value) {
        if (value != null) {
            headers.add(name, value.toString().getBytes(UTF_8));
        }
    }
}
