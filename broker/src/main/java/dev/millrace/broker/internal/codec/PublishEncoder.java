package dev.millrace.broker.internal.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Writes PUBLISH packets. Subscribers of one message come one after another, so the encoder remembers the last message
 * in each wire layout and encodes it only once for all of them.
 */
public final class PublishEncoder {
    /** A content larger than this is left for the caller to send behind its packet, so that subscribers share it. */
    public static final int MAX_INLINE_BYTES = 16 << 10;

    private final ByteBuf scratch = Unpooled.buffer();
    private final ByteBuf added = Unpooled.buffer();
    private final @Nullable Frame[] layouts = new Frame[4];
    private @Nullable Content remembered;

    /**
     * The properties that MQTT 5 adds for one receiver.
     *
     * @param expirySeconds what is left of the message's life [MQTT-3.3.2-6], or {@link Content#NEVER}
     * @param alias 0 for none
     * @param aliasKnown the client has seen the alias, so the topic is left out
     */
    public record Extras(long expirySeconds, int[] subscriptionIds, int alias, boolean aliasKnown) {
        public static final Extras NONE = new Extras(Content.NEVER, new int[0], 0, false);
    }

    /**
     * A packet with blanks for what differs between receivers.
     *
     * @param detached how much of the end of {@link Content#body} is not among the bytes, and must follow them
     */
    public record Frame(byte[] bytes, int packetIdAt, int detached) {
        public int size() {
            return bytes.length + detached;
        }

        public void write(ByteBuf out, int qos, boolean retain, boolean duplicate, int packetId) {
            int start = out.writerIndex();
            out.writeBytes(bytes);
            int flags = qos << 1 | (retain ? PacketType.RETAIN : 0) | (duplicate ? PacketType.DUPLICATE : 0);
            if (flags != 0) {
                out.setByte(start, PacketType.PUBLISH.firstByte() | flags);
            }
            if (qos > 0) {
                out.setShort(start + packetIdAt, packetId);
            }
        }
    }

    /** A content always goes with the same topic, so it alone identifies the message. */
    @SuppressWarnings("ReferenceEquality")
    public Frame encode(Topic topic, Content content, ProtocolVersion version, int qos, Extras extras) {
        boolean version5 = version == ProtocolVersion.V5;
        // Remembering a large one would keep it in the heap, and save only a header.
        if ((version5 && extras != Extras.NONE) || content.size() > MAX_INLINE_BYTES) {
            return build(topic, content, version5, qos > 0, version5 ? extras : Extras.NONE);
        }
        if (content != remembered) {
            remembered = content;
            Arrays.fill(layouts, null);
        }
        int layout = (version5 ? 2 : 0) + (qos > 0 ? 1 : 0);
        Frame frame = layouts[layout];
        if (frame == null) {
            frame = build(topic, content, version5, qos > 0, Extras.NONE);
            layouts[layout] = frame;
        }
        return frame;
    }

    private Frame build(Topic topic, Content content, boolean version5, boolean withPacketId, Extras extras) {
        byte[] name = extras.aliasKnown() ? Content.NO_BYTES : topic.utf8();
        byte[] payload = content.payload();
        int length = 2 + name.length + (withPacketId ? 2 : 0) + payload.length;
        int propertyLength = version5 ? add(extras) + content.properties().length : 0;
        if (version5) {
            length += WireWriter.variableIntegerSize(propertyLength) + propertyLength;
        }
        ByteBuf out = scratch.clear();
        out.writeByte(PacketType.PUBLISH.firstByte());
        WireWriter.variableInteger(out, length);
        WireWriter.binary(out, name);
        int packetIdAt = out.writerIndex();
        if (withPacketId) {
            out.writeShort(0);
        }
        if (version5) {
            WireWriter.variableInteger(out, propertyLength);
            out.writeBytes(added);
        }
        byte[] properties = version5 ? content.properties() : Content.NO_BYTES;
        boolean inline = content.size() <= MAX_INLINE_BYTES;
        if (inline) {
            out.writeBytes(properties).writeBytes(payload);
        }
        return new Frame(ByteBufUtil.getBytes(out), packetIdAt, inline ? 0 : properties.length + payload.length);
    }

    private int add(Extras extras) {
        added.clear();
        if (extras.expirySeconds() != Content.NEVER) {
            Property.MESSAGE_EXPIRY.write(added, extras.expirySeconds());
        }
        if (extras.alias() != 0) {
            Property.TOPIC_ALIAS.write(added, extras.alias());
        }
        for (int identifier : extras.subscriptionIds()) {
            Property.SUBSCRIPTION_IDENTIFIER.write(added, identifier);
        }
        return added.readableBytes();
    }
}
