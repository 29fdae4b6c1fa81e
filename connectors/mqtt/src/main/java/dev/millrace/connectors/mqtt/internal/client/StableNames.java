package dev.millrace.connectors.mqtt.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.UUID;

/** Short names that are the same in every run. */
public final class StableNames {
    /** The longest that every broker must accept [MQTT-3.1.3-5]. */
    private static final int CLIENT_ID_LENGTH = 23;

    private StableNames() {}

    /** Sixteen hexadecimal digits. */
    public static String digest(String text) {
        UUID hash = UUID.nameUUIDFromBytes(text.getBytes(UTF_8));
        return HexFormat.of().toHexDigits(hash.getMostSignificantBits() ^ hash.getLeastSignificantBits());
    }

    public static String clientId(String purpose) {
        return ("millrace" + digest(purpose)).substring(0, CLIENT_ID_LENGTH);
    }

    /** For a connection that must not disturb any session. */
    public static String freshClientId() {
        return clientId(UUID.randomUUID().toString());
    }

    /** One topic on one broker. */
    public static String place(String brokerIdentity, String topic) {
        return brokerIdentity + '/' + topic;
    }
}
