package dev.millrace.broker.internal.codec;

import dev.millrace.broker.internal.codec.Packet.Capacity;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes every packet that a server sends but PUBLISH, in the version that one client speaks. */
public final class ReplyEncoder {
    /** Lets a client that forwards messages recognise a broker that it has met before. */
    private static final String BROKER_ID = "millrace-id";

    /** The flags and the code. */
    private static final int CONNACK_HEAD = 2;

    /** The packet id. */
    private static final int SUBACK_HEAD = 2;

    private final boolean version5;
    private final ProtocolVersion version;
    private final int maxPacketSize;

    /** @param maxPacketSize the client's; what is optional is left out of a packet that would pass it */
    public ReplyEncoder(ProtocolVersion version, int maxPacketSize) {
        this.version = version;
        this.version5 = version == ProtocolVersion.V5;
        this.maxPacketSize = maxPacketSize;
    }

    /** What a successful CONNACK says in MQTT 5. */
    public record Welcome(
            Capacity capacity,
            @Nullable String assignedClientId,
            @Nullable Integer keepAliveSeconds,
            String brokerId) {}

    /** Throws {@link ProtocolException} if the client cannot take the CONNACK that would let it in. */
    public void checkRoomFor(Welcome welcome) {
        checkRoom(PacketType.CONNACK, sizeOf(CONNACK_HEAD, required(welcome)));
    }

    /** Throws {@link ProtocolException} if the client cannot take a SUBACK or UNSUBACK for this many filters. */
    public void checkRoomFor(PacketType answer, int filters) {
        checkRoom(answer, sizeOf(SUBACK_HEAD + filters, Unpooled.EMPTY_BUFFER));
    }

    public void accept(ByteBuf out, boolean sessionPresent, Welcome welcome) {
        // MQTT 3.1 has no flag for a session that is present.
        ByteBuf body = Unpooled.buffer()
                .writeBoolean(sessionPresent && version != ProtocolVersion.V3_1)
                .writeByte(0);
        ByteBuf properties = required(welcome);
        // [MQTT-3.2.2-20]
        addIfItFits(body, properties, Property.USER, new UserProperty(BROKER_ID, welcome.brokerId()));
        frame(out, PacketType.CONNACK, withProperties(body, properties));
    }

    private static ByteBuf required(Welcome welcome) {
        ByteBuf properties = Unpooled.buffer();
        Property.RECEIVE_MAXIMUM.write(properties, welcome.capacity().receiveMaximum());
        Property.MAXIMUM_PACKET_SIZE.write(properties, welcome.capacity().maxPacketSize());
        Property.TOPIC_ALIAS_MAXIMUM.write(properties, welcome.capacity().topicAliases());
        Property.ASSIGNED_CLIENT_IDENTIFIER.write(properties, welcome.assignedClientId()); // [MQTT-3.2.2-16]
        Property.SERVER_KEEP_ALIVE.write(properties, welcome.keepAliveSeconds());
        return properties;
    }

    /** A CONNACK that says no, if the version has a code for the reason and the client can take one at all. */
    public void refuse(ByteBuf out, Reason reason, String explanation) {
        int code = version5 ? reason.code() : reason.returnCode();
        if (code != Reason.NO_RETURN_CODE && sizeOf(CONNACK_HEAD, Unpooled.EMPTY_BUFFER) <= maxPacketSize) {
            ByteBuf body = Unpooled.buffer().writeByte(0).writeByte(code); // [MQTT-3.2.2-6]
            frame(out, PacketType.CONNACK, withExplanation(body, explanation));
        }
    }

    /** Writes nothing before MQTT 5, where a server can only close. */
    public void disconnect(ByteBuf out, Reason reason, String explanation) {
        if (version5) {
            frame(out, PacketType.DISCONNECT, withExplanation(Unpooled.buffer().writeByte(reason.code()), explanation));
        }
    }

    /** PUBACK, PUBREC, PUBREL or PUBCOMP. Before MQTT 5 the reason is left out. */
    public void acknowledge(ByteBuf out, PacketType type, int packetId, Reason reason) {
        boolean withReason = version5 && reason != Reason.SUCCESS;
        out.writeInt(type.firstByte() << 24 | (withReason ? 3 : 2) << 16 | packetId);
        if (withReason) {
            out.writeByte(reason.code());
        }
    }

    public void subscribed(ByteBuf out, int packetId, List<Reason> reasons) {
        ByteBuf body = withProperties(Unpooled.buffer().writeShort(packetId), Unpooled.EMPTY_BUFFER);
        for (Reason reason : reasons) {
            body.writeByte(version5 ? reason.code() : Math.min(reason.code(), Reason.FIRST_FAILURE));
        }
        frame(out, PacketType.SUBACK, body);
    }

    public void unsubscribed(ByteBuf out, int packetId, List<Reason> reasons) {
        ByteBuf body = withProperties(Unpooled.buffer().writeShort(packetId), Unpooled.EMPTY_BUFFER);
        if (version5) {
            reasons.forEach(reason -> body.writeByte(reason.code()));
        }
        frame(out, PacketType.UNSUBACK, body);
    }

    public void pong(ByteBuf out) {
        frame(out, PacketType.PINGRESP, Unpooled.EMPTY_BUFFER);
    }

    private ByteBuf withExplanation(ByteBuf body, String explanation) {
        ByteBuf properties = Unpooled.buffer();
        addIfItFits(body, properties, Property.REASON_STRING, explanation); // [MQTT-3.2.2-19] [MQTT-3.14.2-3]
        return withProperties(body, properties);
    }

    private void addIfItFits(ByteBuf body, ByteBuf properties, Property property, Object value) {
        int before = properties.writerIndex();
        property.write(properties, value);
        if (sizeOf(body.readableBytes(), properties) > maxPacketSize) {
            properties.writerIndex(before);
        }
    }

    /** Every reply that is not checked is smaller than the CONNACK was. */
    private void checkRoom(PacketType reply, int size) {
        if (size > maxPacketSize) {
            throw new ProtocolException( // [MQTT-3.1.2-24]
                    Reason.PACKET_TOO_LARGE,
                    "the " + reply + " needs " + size + " bytes, and the client's Maximum Packet Size is "
                            + maxPacketSize);
        }
    }

    /** Of a whole packet in MQTT 5, the only version in which a client can set a limit. */
    private static int sizeOf(int fieldBytes, ByteBuf properties) {
        int propertyBytes = properties.readableBytes();
        int length = fieldBytes + WireWriter.variableIntegerSize(propertyBytes) + propertyBytes;
        return 1 + WireWriter.variableIntegerSize(length) + length;
    }

    private ByteBuf withProperties(ByteBuf body, ByteBuf properties) {
        if (version5) {
            WireWriter.variableInteger(body, properties.readableBytes());
            body.writeBytes(properties);
        }
        return body;
    }

    private static void frame(ByteBuf out, PacketType type, ByteBuf body) {
        out.writeByte(type.firstByte());
        WireWriter.variableInteger(out, body.readableBytes());
        out.writeBytes(body);
    }
}
