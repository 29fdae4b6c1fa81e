package dev.millrace.broker.internal.codec;

import static dev.millrace.broker.internal.codec.ProtocolException.malformed;
import static dev.millrace.broker.internal.codec.ProtocolException.violation;
import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.Packet.RetainHandling;
import dev.millrace.broker.internal.codec.Packet.Subscribe;
import dev.millrace.broker.internal.codec.Packet.Unsubscribe;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads SUBSCRIBE and UNSUBSCRIBE. */
final class SubscribeDecoder {
    private static final int QOS = 0x03;
    private static final int NO_LOCAL = 0x04;
    private static final int RETAIN_AS_PUBLISHED = 0x08;
    private static final int RETAIN_HANDLING = 0x30;

    private SubscribeDecoder() {}

    static Subscribe subscribe(WireReader in, ProtocolVersion version, boolean bridge) {
        int packetId = in.packetId();
        Properties properties = Properties.read(in, version, Property.OF_SUBSCRIBE);
        int identifier = (int) properties.positive(Property.SUBSCRIPTION_IDENTIFIER, 0);
        return new Subscribe(packetId, oneOrMore(in, () -> request(in, version, bridge, identifier)));
    }

    static Unsubscribe unsubscribe(WireReader in, ProtocolVersion version) {
        int packetId = in.packetId();
        Properties.read(in, version, Property.OF_UNSUBSCRIBE);
        return new Unsubscribe(packetId, oneOrMore(in, () -> filter(in.text())));
    }

    private static <T> List<T> oneOrMore(WireReader in, Supplier<T> next) {
        if (!in.hasMore()) {
            throw violation("a packet names no topic filter"); // [MQTT-3.8.3-2] [MQTT-3.10.3-2]
        }
        List<T> items = new ArrayList<>();
        while (in.hasMore()) {
            items.add(next.get());
        }
        return items;
    }

    private static Request request(WireReader in, ProtocolVersion version, boolean bridge, int identifier) {
        Filter filter = filter(in.text());
        int options = in.oneByte();
        int known = version == ProtocolVersion.V5 ? QOS | NO_LOCAL | RETAIN_AS_PUBLISHED | RETAIN_HANDLING : QOS;
        if ((options & ~known) != 0) {
            throw malformed("a subscription has reserved option bits set"); // [MQTT-3.8.3-5]
        }
        int retainHandling = (options & RETAIN_HANDLING) >> 4;
        if ((options & QOS) == 3 || retainHandling == 3) {
            throw violation("a subscription's QoS or retain handling is 3");
        }
        boolean shared = filter.shareName() != null;
        if (shared && (options & NO_LOCAL) != 0) {
            throw violation("a shared subscription asks for no-local"); // [MQTT-3.8.3-4]
        }
        return new Request(
                filter,
                options & QOS,
                (options & NO_LOCAL) != 0 || (bridge && !shared),
                (options & RETAIN_AS_PUBLISHED) != 0 || bridge,
                RetainHandling.numbered(retainHandling),
                identifier);
    }

    private static Filter filter(String text) {
        if (!text.startsWith(Filter.SHARED)) {
            return filter(null, text);
        }
        int slash = text.indexOf('/', Filter.SHARED.length());
        String name = slash < 0 ? "" : text.substring(Filter.SHARED.length(), slash);
        if (!TopicFilter.isTopic(name)) {
            // [MQTT-4.8.2-1] [MQTT-4.8.2-2]
            throw new ProtocolException(Reason.TOPIC_FILTER_INVALID, quote(text) + " is not $share/name/filter");
        }
        return filter(name, text.substring(slash + 1));
    }

    private static Filter filter(@Nullable String shareName, String topics) {
        try {
            return new Filter(shareName, TopicFilter.parse(topics));
        } catch (InvalidInputException e) {
            throw new ProtocolException(Reason.TOPIC_FILTER_INVALID, String.valueOf(e.getMessage()));
        }
    }
}
