package dev.millrace.pgwire.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A client's message, whose fields are read in their order. Reading past its end is the client's error. */
public final class ClientMessage {
    /** The type that we give to a connection's first messages, which have none. */
    public static final char STARTUP = 0;

    public static final int CANCEL_REQUEST = 80877102;
    public static final int SSL_REQUEST = 80877103;
    public static final int GSS_REQUEST = 80877104;

    private final char type;
    private final ByteBuffer body;

    public ClientMessage(char type, byte[] body) {
        this.type = type;
        this.body = ByteBuffer.wrap(body);
    }

    public char type() {
        return type;
    }

    public int size() {
        return body.capacity();
    }

    public int int32() {
        return holding(4).getInt();
    }

    public int uint16() {
        return Short.toUnsignedInt(holding(2).getShort());
    }

    public char character() {
        return (char) Byte.toUnsignedInt(holding(1).get());
    }

    public String string() {
        int end = body.position();
        while (end < body.limit() && body.get(end) != 0) {
            end++;
        }
        byte[] bytes = bytes(end - body.position());
        character();
        return text(bytes);
    }

    /** A length and that many bytes, or null. */
    public byte @Nullable [] value() {
        int length = int32();
        return length == -1 ? null : bytes(length);
    }

    /** A list of format codes, as whether each of so many values is binary. None means text, and one holds for all. */
    public static boolean[] formats(int[] codes, int values) {
        if ((codes.length > 1 && codes.length != values) || Arrays.stream(codes).anyMatch(code -> code > 1)) {
            throw SqlState.PROTOCOL_VIOLATION.error("the format codes do not fit " + values + " values");
        }
        boolean[] binary = new boolean[values];
        for (int i = 0; i < values && codes.length > 0; i++) {
            binary[i] = codes[Math.min(i, codes.length - 1)] == 1;
        }
        return binary;
    }

    public int[] formatCodes() {
        return IntStream.range(0, uint16()).map(i -> uint16()).toArray();
    }

    public byte[] rest() {
        return bytes(body.remaining());
    }

    private byte[] bytes(int length) {
        holding(length);
        byte[] bytes = new byte[length];
        body.get(bytes);
        return bytes;
    }

    private ByteBuffer holding(int length) {
        if (length < 0 || length > body.remaining()) {
            throw SqlState.PROTOCOL_VIOLATION.error("a message ends in the middle of a field");
        }
        return body;
    }

    public static String text(byte[] bytes) {
        try {
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            if (text.indexOf(0) >= 0) {
                throw SqlState.INVALID_ENCODING.error("text cannot hold a NUL character");
            }
            return text;
        } catch (CharacterCodingException e) {
            throw SqlState.INVALID_ENCODING.error("the client sent text that is not UTF-8");
        }
    }
}
