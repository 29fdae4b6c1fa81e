package dev.millrace.connectors.mqtt.internal.client;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.datatypes.MqttTopic;
import com.hivemq.client.mqtt.datatypes.MqttUtf8String;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperties;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperty;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PayloadFormatIndicator;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Between a {@link PublishPacket} and the client library's MQTT 5 PUBLISH. */
final class Mqtt5Publishes {
    private static final int LENGTH_BYTES = 2;

    private Mqtt5Publishes() {}

    static PublishPacket read(Mqtt5Publish publish) {
        MessageProperties properties = new MessageProperties(
                publish.getPayloadFormatIndicator().orElse(null) == Mqtt5PayloadFormatIndicator.UTF_8,
                publish.getMessageExpiryInterval().isPresent()
                        ? publish.getMessageExpiryInterval().getAsLong()
                        : null,
                publish.getContentType().map(MqttUtf8String::toString).orElse(null),
                publish.getResponseTopic().map(MqttTopic::toString).orElse(null),
                publish.getCorrelationData().map(Mqtt5Publishes::bytes).orElse(null),
                publish.getUserProperties().asList().stream()
                        .map(user -> new UserProperty(
                                user.getName().toString(), user.getValue().toString()))
                        .toList());
        return new PublishPacket(
                publish.getTopic().toString(),
                publish.getPayloadAsBytes(),
                publish.getQos().getCode(),
                publish.isRetain(),
                properties);
    }

    static Mqtt5Publish write(PublishPacket publication) {
        MessageProperties properties = publication.properties();
        var publish = Mqtt5Publish.builder()
                .topic(publication.topic())
                .payload(ByteBuffer.wrap(publication.payload()))
                .qos(Mqtt5Publishes.qos(publication.qos()))
                .retain(publication.retain())
                .payloadFormatIndicator(properties.utf8Payload() ? Mqtt5PayloadFormatIndicator.UTF_8 : null)
                .contentType(properties.contentType())
                .responseTopic(properties.responseTopic())
                .correlationData(properties.correlationData());
        if (!properties.user().isEmpty()) {
            publish = publish.userProperties(Mqtt5UserProperties.of(properties.user().stream()
                    .map(user -> Mqtt5UserProperty.of(user.name(), user.value()))
                    .toList()));
        }
        if (properties.expirySeconds() != null) {
            publish = publish.messageExpiryInterval(properties.expirySeconds());
        }
        return publish.build();
    }

    static MqttQos qos(int level) {
        return Objects.requireNonNull(MqttQos.fromCode(level));
    }

    /** The bytes that the packet takes on the wire, which is what a broker's maximum counts. */
    static long packetSize(Mqtt5Publish publish) {
        // Each property starts with one byte that says which it is.
        long properties = (publish.getPayloadFormatIndicator().isPresent() ? 1 + Byte.BYTES : 0)
                + (publish.getMessageExpiryInterval().isPresent() ? 1 + Integer.BYTES : 0)
                + publish.getContentType()
                        .map(type -> 1 + size(type.toByteBuffer()))
                        .orElse(0L)
                + publish.getResponseTopic()
                        .map(topic -> 1 + size(topic.toByteBuffer()))
                        .orElse(0L)
                + publish.getCorrelationData().map(data -> 1 + size(data)).orElse(0L);
        for (Mqtt5UserProperty user : publish.getUserProperties().asList()) {
            properties += 1
                    + size(user.getName().toByteBuffer())
                    + size(user.getValue().toByteBuffer());
        }
        long body = size(publish.getTopic().toByteBuffer())
                + (publish.getQos() == MqttQos.AT_MOST_ONCE ? 0 : Short.BYTES)
                + withVariableLength(properties)
                + publish.getPayload().map(ByteBuffer::remaining).orElse(0);
        return 1 + withVariableLength(body);
    }

    private static long size(ByteBuffer field) {
        return (long) LENGTH_BYTES + field.remaining();
    }

    private static long withVariableLength(long length) {
        int bits = Long.SIZE - Long.numberOfLeadingZeros(length | 1);
        return length + (bits + 6) / 7;
    }

    private static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }
}
