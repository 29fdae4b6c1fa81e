package dev.millrace.connectors.mqtt.internal.client;

import com.hivemq.client.mqtt.mqtt3.exceptions.Mqtt3ConnAckException;
import com.hivemq.client.mqtt.mqtt3.exceptions.Mqtt3SubAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5ConnAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5DisconnectException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubRecException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5SubAckException;
import com.hivemq.client.mqtt.mqtt5.message.Mqtt5ReasonCode;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.ConnectionFailures;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Why talking to a broker failed. */
public final class BrokerException extends MillraceException {
    private static final long serialVersionUID = 1L;

    static final int PACKET_TOO_LARGE = 0x95;
    private static final int SESSION_TAKEN_OVER = 0x8E;
    private static final int TOPIC_NAME_INVALID = 0x90;
    private static final int PAYLOAD_FORMAT_INVALID = 0x99;

    public enum Kind {
        /** There is no connection any more, or there never was one. */
        LOST,
        /** The broker hung up over the size of one of the unacknowledged messages, without saying which. */
        LOST_TO_SIZE,
        /** The broker said no, and may say yes once its rules or its load change. */
        REFUSED,
        /** The broker will never take this message. The connection is still good. */
        UNFIT,
        TIMED_OUT
    }

    private final Kind kind;
    private final @Nullable Integer reasonCode;

    BrokerException(Kind kind, String message, @Nullable Integer reasonCode, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
        this.reasonCode = reasonCode;
    }

    public Kind kind() {
        return kind;
    }

    /** MQTT 5's reason code, such as {@code 0x87}. */
    public @Nullable String code() {
        return reasonCode == null ? null : hex(reasonCode);
    }

    /** Puts what the client library threw into words that start with {@code what}. */
    static BrokerException of(String what, Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            BrokerException known = recognise(what, cause);
            if (known != null) {
                return known;
            }
        }
        return new BrokerException(
                Kind.LOST, String.valueOf(ConnectionFailures.of(what, failure).getMessage()), null, failure);
    }

    private static @Nullable BrokerException recognise(String what, Throwable cause) {
        if (cause instanceof BrokerException own) {
            return own;
        } else if (cause instanceof Mqtt3ConnAckException e) {
            return new BrokerException(
                    Kind.REFUSED, what + ": " + words(e.getMqttMessage().getReturnCode()), null, e);
        } else if (cause instanceof Mqtt3SubAckException) {
            return new BrokerException(Kind.REFUSED, what + ": the broker refused", null, cause);
        } else if (cause instanceof Mqtt5ConnAckException e) {
            return answered(Kind.REFUSED, what, e.getMqttMessage().getReasonCode(), e);
        } else if (cause instanceof Mqtt5SubAckException e) {
            return answered(
                    Kind.REFUSED, what, e.getMqttMessage().getReasonCodes().get(0), e);
        } else if (cause instanceof Mqtt5PubAckException e) {
            return notPublished(what, e.getMqttMessage().getReasonCode(), e);
        } else if (cause instanceof Mqtt5PubRecException e) {
            return notPublished(what, e.getMqttMessage().getReasonCode(), e);
        } else if (cause instanceof Mqtt5DisconnectException e) {
            return disconnected(what, e);
        }
        return null;
    }

    private static BrokerException notPublished(String what, Mqtt5ReasonCode reason, Throwable cause) {
        boolean unfit = reason.getCode() == TOPIC_NAME_INVALID || reason.getCode() == PAYLOAD_FORMAT_INVALID;
        return answered(unfit ? Kind.UNFIT : Kind.REFUSED, what, reason, cause);
    }

    private static BrokerException disconnected(String what, Mqtt5DisconnectException e) {
        // Over message_size_limit, Mosquitto puts 0x95 in a PUBACK, where MQTT allows no such code.
        if (String.valueOf(e.getMessage()).matches(".*(PUBACK|PUBREC): wrong reason code")) {
            return new BrokerException(Kind.LOST_TO_SIZE, what + ": packet too large", PACKET_TOO_LARGE, e);
        }
        Mqtt5ReasonCode reason = e.getMqttMessage().getReasonCode();
        return answered(reason.getCode() == PACKET_TOO_LARGE ? Kind.LOST_TO_SIZE : Kind.LOST, what, reason, e);
    }

    private static BrokerException answered(Kind kind, String what, Mqtt5ReasonCode reason, Throwable cause) {
        String advice = reason.getCode() == SESSION_TAKEN_OVER ? "; give each client its own client_id" : "";
        String message = what + ": " + words(reason) + " (" + hex(reason.getCode()) + ")" + advice;
        return new BrokerException(kind, message, reason.getCode(), cause);
    }

    private static String words(Object constant) {
        return constant.toString().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private static String hex(int code) {
        return String.format("0x%02X", code);
    }
}
