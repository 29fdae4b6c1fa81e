package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.PublishEncoder;
import dev.millrace.broker.internal.codec.PublishEncoder.Extras;
import dev.millrace.broker.internal.codec.PublishEncoder.Frame;
import dev.millrace.broker.internal.codec.Topic;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Fits messages to one client: its version, its topic aliases and the size of packet that it takes. */
final class Framer {
    /** Aliases go to the first topics sent, and are never reassigned. */
    private static final int MAX_ALIASES = 256;

    private final PublishEncoder encoder;
    private final InstantSource clock;
    private final ProtocolVersion version;
    private final int maxPacketSize;
    private final int maxAliases;
    private final Predicate<Topic> roomForAlias;
    private final Map<String, Integer> aliases = new HashMap<>();

    /** @param roomForAlias asked with its topic before an alias is set */
    Framer(PublishEncoder encoder, InstantSource clock, ConnectionParameters terms, Predicate<Topic> roomForAlias) {
        this.roomForAlias = roomForAlias;
        this.encoder = encoder;
        this.clock = clock;
        this.version = terms.version();
        this.maxPacketSize = terms.capacity().maxPacketSize();
        this.maxAliases = Math.min(terms.capacity().topicAliases(), MAX_ALIASES); // [MQTT-3.1.2-26]
    }

    /** Null if the packet is too large for the client [MQTT-3.1.2-24]. Any other must be sent: it may set an alias. */
    @Nullable
    Frame frame(ApplicationMessage message, int qos, int[] subscriptionIds) {
        if (maxAliases > 0) {
            Integer known = aliases.get(message.topic().name());
            int alias = known == null ? aliases.size() + 1 : known;
            Frame aliased = alias > maxAliases
                    ? null
                    : encode(message, qos, new Extras(timeLeft(message), subscriptionIds, alias, known != null));
            if (aliased != null && (known != null || roomForAlias.test(message.topic()))) {
                aliases.put(message.topic().name(), alias);
                return aliased;
            }
        }
        boolean plain = subscriptionIds.length == 0 && message.content().expirySeconds() == Content.NEVER;
        return encode(message, qos, plain ? Extras.NONE : new Extras(timeLeft(message), subscriptionIds, 0, false));
    }

    private @Nullable Frame encode(ApplicationMessage message, int qos, Extras extras) {
        Frame frame = encoder.encode(message.topic(), message.content(), version, qos, extras);
        return frame.size() > maxPacketSize ? null : frame;
    }

    private long timeLeft(ApplicationMessage message) {
        long expiry = message.content().expirySeconds();
        return expiry == Content.NEVER
                ? expiry
                : Math.max(0, expiry - Math.max(0, clock.millis() - message.time()) / 1000);
    }
}
