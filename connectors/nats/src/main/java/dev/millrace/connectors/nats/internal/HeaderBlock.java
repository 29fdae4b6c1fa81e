package dev.millrace.connectors.nats.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.core.internal.payload.PayloadText;
import io.nats.client.Message;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message's headers as they were sent. The server passes on any bytes, while the client drops its connection at the
 * first that is not ASCII. So the client only ever sees the whole block in Base64, as the value of one header.
 */
final class HeaderBlock {
    private static final String WRAPPER = "Block";

    private HeaderBlock() {}

    static byte[] wrap(byte[] block) {
        return ("NATS/1.0\r\n" + WRAPPER + ":" + Base64.getEncoder().encodeToString(block) + "\r\n\r\n")
                .getBytes(ISO_8859_1);
    }

    /** The block in Base64, or null if the message has none. */
    static @Nullable String of(Message message) {
        return message.getHeaders() == null ? null : message.getHeaders().getFirst(WRAPPER);
    }

    /** The values of a repeated header are joined, and a line without a colon is a name without a value. */
    static Map<String, String> metadata(String subject, @Nullable String base64) {
        Map<String, String> metadata = new LinkedHashMap<>();
        if (base64 != null) {
            new String(Base64.getDecoder().decode(base64), ISO_8859_1)
                    .lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("NATS/1.0"))
                    .map(line -> line.split(":", 2))
                    .forEach(parts -> metadata.merge(
                            text(parts[0]), parts.length == 2 ? text(parts[1]) : "", (a, b) -> a + ", " + b));
        }
        metadata.put("nats_subject", subject);
        return metadata;
    }

    private static String text(String bytes) {
        return PayloadText.of(bytes.trim().getBytes(ISO_8859_1)).text();
    }
}
