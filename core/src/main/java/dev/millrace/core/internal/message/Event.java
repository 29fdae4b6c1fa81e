package dev.millrace.core.internal.message;

import org.jspecify.annotations.Nullable;

/**
 * Something that happened to a client of the broker.
 *
 * @param details the fields particular to the type, as a JSON object
 */
public record Event(
        String id,
        long time,
        String node,
        Client client,
        Type type,
        @Nullable String sessionId,
        @Nullable String ipAddress,
        String details,
        @Nullable EntryPosition position,
        int part)
        implements Entry {
    /** One that is no part of another. */
    public Event(
            String id,
            long time,
            String node,
            Client client,
            Type type,
            @Nullable String sessionId,
            @Nullable String ipAddress,
            String details,
            @Nullable EntryPosition position) {
        this(id, time, node, client, type, sessionId, ipAddress, details, position, NO_PART);
    }

    /** One that has not been in a log. */
    public Event(
            String id,
            long time,
            String node,
            Client client,
            Type type,
            @Nullable String sessionId,
            @Nullable String ipAddress,
            String details) {
        this(id, time, node, client, type, sessionId, ipAddress, details, null);
    }

    /** For a destination that knows only messages. The payload is empty. */
    public Message asMessage(String topic) {
        return new Message(
                id, time, node, client, topic, new byte[0], 0, false, MessageProperties.NONE, null, position, part);
    }

    /** The names are stored and shown to users, so they never change. */
    public enum Type {
        CLIENT_CONNECTED,
        CLIENT_DISCONNECTED,
        CLIENT_SUBSCRIBED,
        CLIENT_UNSUBSCRIBED,
        CLIENT_AUTHENTICATION_FAILED,
        CLIENT_AUTHORIZATION_FAILED,
        CLIENT_CONNECTION_FAILED;

        public boolean isFailure() {
            return name().endsWith("_FAILED");
        }
    }
}
