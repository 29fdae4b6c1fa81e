package dev.millrace.devices.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.shape.internal.DecodedPayload;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A message whose payload is decoded at most once, however many entities read it. */
public final class Incoming {
    public static final int MAX_PAYLOAD_BYTES = 1 << 20;
    public static final int MAX_CONFIG_BYTES = 256 << 10;

    private final Message message;
    private final byte[] payload;
    private final DecodedPayload decoded;
    private @Nullable String text;

    public Incoming(Message message) {
        this(message, message.payload());
    }

    private Incoming(Message message, byte[] payload) {
        this.message = message;
        this.payload = payload;
        this.decoded = new DecodedPayload(payload);
    }

    /** The same message, whose payload is text in that encoding. */
    public Incoming encodedIn(Charset encoding) {
        try {
            return new Incoming(
                    message,
                    encoding.newDecoder()
                            .decode(ByteBuffer.wrap(payload()))
                            .toString()
                            .getBytes(UTF_8));
        } catch (CharacterCodingException e) {
            throw new BadEntryException("the payload is not " + encoding + " text");
        }
    }

    public String topic() {
        return message.topic();
    }

    public long time() {
        return message.time();
    }

    public @Nullable String login() {
        return message.client().username();
    }

    public byte[] payload() {
        requireWithinLimit();
        return payload;
    }

    private void requireWithinLimit() {
        if (payload.length > MAX_PAYLOAD_BYTES) {
            throw new BadEntryException("the payload is larger than " + (MAX_PAYLOAD_BYTES >> 20) + " MiB");
        }
    }

    /** Without the space around it. */
    public String text() {
        if (text == null) {
            String plain = decoded().plainText();
            if (plain == null) {
                throw new BadEntryException("the payload is not UTF-8 text");
            }
            text = plain.strip();
        }
        return text;
    }

    /** Whether the whole payload says that there is no value. Most are JSON objects, which need not be decoded to tell. */
    public boolean isAbsent() {
        return (payload().length == 0 || payload[0] != '{') && ReadingValue.isAbsent(text());
    }

    /** The missing node if the payload is plain text. */
    public JsonNode json() {
        return decoded().tree();
    }

    private DecodedPayload decoded() {
        requireWithinLimit();
        return decoded;
    }

    /** The payload as a config: the text of a JSON object, or null if it is empty. */
    public @Nullable String config() {
        if (message.payload().length > MAX_CONFIG_BYTES) {
            throw new InvalidInputException("the config is larger than " + (MAX_CONFIG_BYTES >> 10) + " KiB");
        }
        if (!text().isEmpty() && !json().isObject()) {
            throw new InvalidInputException("the config is not a JSON object");
        }
        return json().isEmpty() ? null : text();
    }

    /** Parses what {@link #config()} returned. */
    public static JsonNode parseConfig(String config) {
        return new DecodedPayload(config.getBytes(UTF_8)).tree();
    }
}
