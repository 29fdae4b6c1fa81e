package dev.millrace.broker.internal.codec;

import static dev.millrace.broker.internal.codec.ProtocolException.malformed;
import static dev.millrace.broker.internal.codec.ProtocolException.violation;
import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.codec.Packet.Capacity;
import dev.millrace.broker.internal.codec.Packet.Connect;
import dev.millrace.broker.internal.codec.Packet.Will;
import dev.millrace.core.internal.message.TopicFilter;
import org.jspecify.annotations.Nullable;

/** Reads one CONNECT, in two steps, because a fault in the second is reported in the version found by the first. */
final class ConnectDecoder {
    /** Mosquitto's bridges set this bit in the protocol level. */
    private static final int BRIDGE = 0x80;

    private static final int RESERVED = 0x01;
    private static final int CLEAN_START = 0x02;
    private static final int WILL = 0x04;
    private static final int WILL_QOS = 0x18;
    private static final int WILL_RETAIN = 0x20;
    private static final int PASSWORD = 0x40;
    private static final int USERNAME = 0x80;

    private final WireReader in;
    private final ProtocolVersion version;
    private final boolean bridge;

    ConnectDecoder(WireReader in) {
        this.in = in;
        String name = in.text();
        int level = in.oneByte();
        this.bridge = (level & BRIDGE) != 0;
        this.version = versionOf(name, level & ~BRIDGE);
    }

    private static ProtocolVersion versionOf(String name, int level) {
        if (!name.equals("MQTT") && !name.equals("MQIsdp")) {
            throw violation("the protocol is called " + quote(name) + ", not MQTT"); // [MQTT-3.1.2-1]
        }
        for (ProtocolVersion version : ProtocolVersion.values()) {
            if (version.level() == level && name.equals("MQIsdp") == (version == ProtocolVersion.V3_1)) {
                return version;
            }
        }
        // [MQTT-3.1.2-2]
        throw new ProtocolException(Reason.UNSUPPORTED_PROTOCOL_VERSION, name + " has no protocol level " + level);
    }

    ProtocolVersion version() {
        return version;
    }

    Connect rest() {
        int flags = in.oneByte();
        if ((flags & RESERVED) != 0) {
            throw malformed("the reserved flag of CONNECT is set"); // [MQTT-3.1.2-3]
        }
        if (version == ProtocolVersion.V3_1_1 && (flags & (USERNAME | PASSWORD)) == PASSWORD) {
            throw malformed("CONNECT has a password but no username"); // [MQTT-3.1.2-22 in 3.1.1]
        }
        boolean cleanStart = (flags & CLEAN_START) != 0;
        int keepAlive = in.twoBytes();
        Properties properties = Properties.read(in, version, Property.OF_CONNECT);
        if (properties.has(Property.AUTHENTICATION_DATA) && !properties.has(Property.AUTHENTICATION_METHOD)) {
            throw violation("CONNECT has authentication data but no method");
        }
        String clientId = in.text();
        Will will = will(flags);
        String username = follows(flags, USERNAME) ? in.text() : null;
        byte[] password = follows(flags, PASSWORD) ? in.binary() : null;
        long defaultExpiry = version == ProtocolVersion.V5 || cleanStart ? 0 : Packet.FOREVER;
        Capacity capacity = new Capacity(
                (int) properties.positive(Property.RECEIVE_MAXIMUM, 0xFFFF),
                (int) Math.min(Packet.MAX_SIZE, properties.positive(Property.MAXIMUM_PACKET_SIZE, Packet.MAX_SIZE)),
                (int) properties.number(Property.TOPIC_ALIAS_MAXIMUM, 0));
        return new Connect(
                version,
                bridge,
                clientId,
                cleanStart,
                keepAlive,
                properties.number(Property.SESSION_EXPIRY, defaultExpiry),
                capacity,
                will,
                username,
                password,
                properties.text(Property.AUTHENTICATION_METHOD));
    }

    /** MQTT 3.1 lets a flagged username or password be missing, for the sake of clients older still. */
    private boolean follows(int flags, int flag) {
        return (flags & flag) != 0 && (version != ProtocolVersion.V3_1 || in.hasMore());
    }

    private @Nullable Will will(int flags) {
        if ((flags & WILL) == 0) {
            if ((flags & (WILL_QOS | WILL_RETAIN)) != 0 && version != ProtocolVersion.V3_1) {
                throw malformed("CONNECT has a will's flags but no will"); // [MQTT-3.1.2-11] [MQTT-3.1.2-13]
            }
            return null;
        }
        int qos = (flags & WILL_QOS) >> 3;
        if (qos == 3) {
            throw malformed("the will's QoS is 3"); // [MQTT-3.1.2-12]
        }
        Properties properties = Properties.read(in, version, Property.OF_WILL);
        Topic topic = in.topic();
        if (!TopicFilter.isTopic(topic.name())) {
            throw new ProtocolException(Reason.TOPIC_NAME_INVALID, "the will's topic is empty or has a wildcard");
        }
        long delay = properties.number(Property.WILL_DELAY, 0);
        return new Will(topic, qos, (flags & WILL_RETAIN) != 0, delay, properties.content(in.binary()));
    }
}
