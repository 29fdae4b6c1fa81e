package dev.millrace.broker.internal.codec;

import static dev.millrace.broker.internal.codec.ProtocolException.malformed;
import static dev.millrace.broker.internal.codec.ProtocolException.violation;

import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.message.MqttText;
import dev.millrace.core.internal.message.TopicFilter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The properties of one packet. */
final class Properties {
    /** Far more than any client sends; without a bound, one packet could become millions of objects. */
    static final int MAX_USER_PROPERTIES = 10_000;

    /** Of all of a packet's properties. Spelled as JSON for a table, they can take forty times that in the heap. */
    static final int MAX_BYTES = 1 << 20;

    static final Properties NONE = new Properties(Map.of(), List.of(), Content.NO_BYTES);

    private final Map<Property, Object> values;
    private final List<UserProperty> user;
    private final byte[] passedOn;

    private Properties(Map<Property, Object> values, List<UserProperty> user, byte[] passedOn) {
        this.values = values;
        this.user = user;
        this.passedOn = passedOn;
    }

    /** Reads the length and the properties, which only MQTT 5 has. */
    static Properties read(WireReader in, ProtocolVersion version, Set<Property> allowed) {
        int length = version == ProtocolVersion.V5 ? in.variableInteger() : 0;
        if (length == 0) {
            return NONE;
        }
        WireReader section = in.section(length);
        if (length > MAX_BYTES) {
            throw new ProtocolException(
                    Reason.QUOTA_EXCEEDED, "a packet's properties take more than " + (MAX_BYTES >> 20) + " MiB");
        }
        return parse(section, allowed);
    }

    static Properties parse(WireReader in, Set<Property> allowed) {
        Map<Property, Object> values = new EnumMap<>(Property.class);
        List<UserProperty> user = new ArrayList<>();
        ByteBuf passedOn = Unpooled.buffer(64);
        while (in.hasMore()) {
            int start = in.position();
            int id = in.variableInteger();
            Property property = Property.withId(id);
            if (property == null || !allowed.contains(property)) {
                throw malformed("the property 0x" + Integer.toHexString(id) + " does not belong in this packet");
            }
            Object value = property.read(in);
            if (value instanceof UserProperty pair) {
                user.add(pair);
            } else if (values.put(property, value) != null) {
                throw violation("the property " + property + " is repeated");
            }
            if (user.size() > MAX_USER_PROPERTIES) {
                throw new ProtocolException(
                        Reason.QUOTA_EXCEEDED, "a packet has more than " + MAX_USER_PROPERTIES + " user properties");
            }
            if (Property.PASSED_ON.contains(property)) {
                in.copySince(start, passedOn);
            }
        }
        return new Properties(values, user, ByteBufUtil.getBytes(passedOn));
    }

    boolean has(Property property) {
        return this != NONE && values.containsKey(property);
    }

    long number(Property property, long absent) {
        return this != NONE && values.get(property) instanceof Number number ? number.longValue() : absent;
    }

    /** For the properties in which 0 is a protocol error. */
    long positive(Property property, long absent) {
        if (number(property, 1) == 0) {
            throw violation("the property " + property + " is 0");
        }
        return number(property, absent);
    }

    @Nullable
    String text(Property property) {
        return this == NONE ? null : (String) values.get(property);
    }

    byte @Nullable [] binary(Property property) {
        return (byte[]) values.get(property);
    }

    List<UserProperty> user() {
        return user;
    }

    /** See {@link MqttText#flawOf}. */
    @Nullable
    String flaw() {
        return passedOn.length == 0
                ? null
                : MqttText.flawOf(new MessageProperties(
                        false, null, text(Property.CONTENT_TYPE), text(Property.RESPONSE_TOPIC), null, user));
    }

    /** These properties, of a PUBLISH or a will, with their payload. */
    Content content(byte[] payload) {
        String responseTopic = text(Property.RESPONSE_TOPIC);
        if (responseTopic != null && !TopicFilter.isTopic(responseTopic)) {
            throw violation("the response topic is empty or has a wildcard"); // [MQTT-3.3.2-14]
        }
        return new Content(passedOn, number(Property.MESSAGE_EXPIRY, Content.NEVER), payload);
    }
}
