package dev.millrace.core.internal.message;

import org.jspecify.annotations.Nullable;

/**
 * A published message.
 *
 * @param payload shared, so never modified
 * @param provenance set when it was read from another system rather than published to a Millrace broker
 */
public record Message(
        String id,
        long time,
        String node,
        Client client,
        String topic,
        byte[] payload,
        int qos,
        boolean retain,
        MessageProperties properties,
        @Nullable Provenance provenance,
        @Nullable EntryPosition position,
        int part)
        implements Entry {
    /** One that is no part of another. */
    public Message(
            String id,
            long time,
            String node,
            Client client,
            String topic,
            byte[] payload,
            int qos,
            boolean retain,
            MessageProperties properties,
            @Nullable Provenance provenance,
            @Nullable EntryPosition position) {
        this(id, time, node, client, topic, payload, qos, retain, properties, provenance, position, NO_PART);
    }

    /** One that has not been in a log. */
    public Message(
            String id,
            long time,
            String node,
            Client client,
            String topic,
            byte[] payload,
            int qos,
            boolean retain,
            MessageProperties properties,
            @Nullable Provenance provenance) {
        this(id, time, node, client, topic, payload, qos, retain, properties, provenance, null);
    }
}
