package dev.millrace.core.internal.payload;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.Base64;

/** A payload in a form that any text column can hold, and from which its bytes can be had again. */
public record PayloadText(String text, boolean base64) {
    /** The text itself when it is UTF-8 without NUL, which PostgreSQL cannot store; otherwise Base64. */
    public static PayloadText of(byte[] payload) {
        if (payload.length > RowHeap.SHORT) {
            // Decoding what turns out to be binary would take five times its size.
            return isText(payload) ? new PayloadText(new String(payload, UTF_8), false) : encoded(payload);
        }
        String text = new String(payload, UTF_8);
        // Decoding leaves U+FFFD wherever it meets malformed bytes, so only text that has one needs a closer look.
        boolean exact = text.indexOf('\0') < 0 && (text.indexOf('\uFFFD') < 0 || isText(payload));
        return exact ? new PayloadText(text, false) : encoded(payload);
    }

    private static PayloadText encoded(byte[] payload) {
        return new PayloadText(Base64.getEncoder().encodeToString(payload), true);
    }

    /** Whether the bytes are UTF-8 without NUL. */
    public static boolean isText(byte[] bytes) {
        for (byte next : bytes) {
            if (next == 0) {
                return false;
            }
        }
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer out = CharBuffer.allocate(Math.min(bytes.length + 2, 4096));
        CoderResult result = CoderResult.OVERFLOW;
        while (result.isOverflow()) {
            result = decoder.decode(in, out.clear(), true);
        }
        return !result.isError();
    }

    public byte[] bytes() {
        return base64 ? Base64.getDecoder().decode(text) : text.getBytes(UTF_8);
    }
}
