package dev.millrace.broker.internal.codec;

import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a client sends. Where an older protocol has no field, it holds what MQTT 5 would have said. */
public sealed interface Packet {
    /** A session expiry that never comes. */
    long FOREVER = 0xFFFF_FFFFL;

    /** The largest packet that the protocol can frame. */
    int MAX_SIZE = 268_435_460;

    /** A {@code bridge} is another broker, which must not hear its own messages and needs retain flags kept. */
    record Connect(
            ProtocolVersion version,
            boolean bridge,
            String clientId,
            boolean cleanStart,
            int keepAliveSeconds,
            long sessionExpirySeconds,
            Capacity capacity,
            @Nullable Will will,
            @Nullable String username,
            byte @Nullable [] password,
            @Nullable String authenticationMethod)
            implements Packet {}

    /** How much one side of a connection can take. */
    record Capacity(int receiveMaximum, int maxPacketSize, int topicAliases) {}

    record Will(Topic topic, int qos, boolean retain, long delaySeconds, Content content) {}

    /**
     * The topic is known even where the client sent only an alias.
     *
     * @param flaw what {@link Content#flaw} would say, found while the properties were at hand
     */
    record Publish(
            Topic topic,
            int qos,
            boolean retain,
            int packetId,
            Content content,
            @Nullable String flaw) implements Packet {}

    /** PUBACK, PUBREC, PUBREL or PUBCOMP. */
    record Acknowledgement(PacketType type, int packetId, boolean failed) implements Packet {}

    record Subscribe(int packetId, List<Request> requests) implements Packet {}

    /** One subscription. Its identifier is 0 when none was sent. */
    record Request(
            Filter filter,
            int qos,
            boolean noLocal,
            boolean retainAsPublished,
            RetainHandling retainHandling,
            int identifier) {}

    /** In the order of their numbers on the wire. The names reach users in lifecycle events. */
    enum RetainHandling {
        SEND,
        SEND_IF_NOT_EXISTS,
        DONT_SEND;

        private static final List<RetainHandling> BY_NUMBER = List.of(values());

        public static RetainHandling numbered(int number) {
            return BY_NUMBER.get(number);
        }
    }

    /** What a subscription is to: a topic filter, and for {@code $share/name/filter} the name as well. */
    record Filter(@Nullable String shareName, TopicFilter topics) {
        static final String SHARED = "$share/";

        @Override
        public String toString() {
            return shareName == null ? topics.toString() : SHARED + shareName + "/" + topics;
        }
    }

    record Unsubscribe(int packetId, List<Filter> filters) implements Packet {}

    record Ping() implements Packet {}

    /** It is not {@code normal} when the client reports an error or asks for its will to be published. */
    record Disconnect(boolean normal, @Nullable Long sessionExpirySeconds) implements Packet {}
}
