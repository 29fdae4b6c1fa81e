package dev.millrace.broker.internal.codec;

import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.message.MqttText;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/**
 * What a message carries from its publisher to every subscriber.
 *
 * @param properties those that are passed on unaltered, as they were on the wire [MQTT-3.3.2-17] [MQTT-3.3.2-18]
 * @param expirySeconds or {@link #NEVER}
 */
public record Content(byte[] properties, long expirySeconds, byte[] payload) {
    public static final long NEVER = -1;
    public static final byte[] NO_BYTES = {};

    public static Content of(MessageProperties properties, byte[] payload) {
        ByteBuf out = Unpooled.buffer();
        if (properties.utf8Payload()) {
            Property.PAYLOAD_FORMAT.write(out, 1);
        }
        Property.CONTENT_TYPE.write(out, properties.contentType());
        Property.RESPONSE_TOPIC.write(out, properties.responseTopic());
        Property.CORRELATION_DATA.write(out, properties.correlationData());
        for (UserProperty property : properties.user()) {
            Property.USER.write(out, property);
        }
        Long expiry = properties.expirySeconds();
        return new Content(ByteBufUtil.getBytes(out), expiry == null ? NEVER : expiry, payload);
    }

    public int size() {
        return properties.length + payload.length;
    }

    /** The properties and then the payload, which is how a PUBLISH ends. */
    public ByteBuf body() {
        return Unpooled.wrappedBuffer(properties, payload);
    }

    /** See {@link MqttText#flawOf}. */
    public @Nullable String flaw() {
        return properties.length == 0 ? null : MqttText.flawOf(decodeProperties());
    }

    public MessageProperties decodeProperties() {
        if (properties.length == 0 && expirySeconds == NEVER) {
            return MessageProperties.NONE;
        }
        Properties found = Properties.parse(new WireReader(Unpooled.wrappedBuffer(properties)), Property.OF_PUBLISH);
        return new MessageProperties(
                found.number(Property.PAYLOAD_FORMAT, 0) == 1,
                expirySeconds == NEVER ? null : expirySeconds,
                found.text(Property.CONTENT_TYPE),
                found.text(Property.RESPONSE_TOPIC),
                found.binary(Property.CORRELATION_DATA),
                found.user());
    }
}
