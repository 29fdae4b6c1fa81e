package dev.millrace.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.mqtt.MqttConnAckMessage;
import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageIdVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPubReplyMessageVariableHeader;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttReasonCodeAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import io.netty.handler.codec.mqtt.MqttUnsubAckMessage;
import java.util.List;

/**
 * Any packet from the broker, flattened so that tests can compare it.
 *
 * @param code the reason or return code; the first, where there are several
 */
public record ReceivedPacket(
        MqttMessageType type,
        int packetId,
        int code,
        boolean sessionPresent,
        String topic,
        String payload,
        int qos,
        boolean retain,
        boolean duplicate,
        MqttProperties properties) {

    public static ReceivedPacket of(MqttMessage message) {
        if (message.decoderResult().isFailure()) {
            throw new AssertionError(
                    "The broker sent a packet that Netty refuses",
                    message.decoderResult().cause());
        }
        MqttFixedHeader header = message.fixedHeader();
        if (message instanceof MqttPublishMessage publish) {
            String payload = publish.payload().toString(UTF_8);
            publish.release();
            return new ReceivedPacket(
                    header.messageType(),
                    publish.variableHeader().packetId(),
                    0,
                    false,
                    publish.variableHeader().topicName(),
                    payload,
                    header.qosLevel().value(),
                    header.isRetain(),
                    header.isDup(),
                    publish.variableHeader().properties());
        }
        int packetId = message.variableHeader() instanceof MqttMessageIdVariableHeader id ? id.messageId() : 0;
        int code = 0;
        boolean sessionPresent = false;
        MqttProperties properties = MqttProperties.NO_PROPERTIES;
        if (message instanceof MqttConnAckMessage connAck) {
            code = connAck.variableHeader().connectReturnCode().byteValue();
            sessionPresent = connAck.variableHeader().isSessionPresent();
            properties = connAck.variableHeader().properties();
        } else if (message instanceof MqttSubAckMessage subAck) {
            code = subAck.payload().reasonCodes().get(0);
        } else if (message instanceof MqttUnsubAckMessage unsubAck) {
            List<Short> codes = unsubAck.payload().unsubscribeReasonCodes();
            code = codes.isEmpty() ? 0 : codes.get(0);
        } else if (message.variableHeader() instanceof MqttPubReplyMessageVariableHeader reply) {
            code = reply.reasonCode();
        } else if (message.variableHeader() instanceof MqttReasonCodeAndPropertiesVariableHeader disconnect) {
            code = disconnect.reasonCode();
            properties = disconnect.properties();
        }
        return new ReceivedPacket(
                header.messageType(), packetId, code & 0xFF, sessionPresent, "", "", 0, false, false, properties);
    }

    /** Null if it is absent. */
    public Object property(int id) {
        return properties.getProperty(id) == null
                ? null
                : properties.getProperty(id).value();
    }
}
