package dev.millrace.shape.internal.format;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.pipeline.BadEntryException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

/** Decodes the text of files and devices, in the encodings that spreadsheets save. */
final class DeviceText {
    private static final Charset WESTERN = Charset.forName("windows-1252");

    private DeviceText() {}

    /** Without a byte order mark, and without the NULs or the Ctrl-Z that may end it. */
    static String of(byte[] payload, String format) {
        String text = decode(payload);
        int end = text.length();
        while (end > 0 && (text.charAt(end - 1) == 0 || text.charAt(end - 1) == 0x1A)) {
            end--;
        }
        text = text.substring(text.startsWith("\uFEFF") ? 1 : 0, end);
        if (text.indexOf(0) >= 0) {
            throw new BadEntryException("the payload is binary, not " + format);
        }
        return text;
    }

    private static String decode(byte[] payload) {
        int mark = payload.length < 2 ? 0 : (payload[0] & 0xFF) << 8 | (payload[1] & 0xFF);
        if (mark == 0xFFFE || mark == 0xFEFF) {
            return new String(payload, UTF_16);
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(payload)).toString();
        } catch (CharacterCodingException notUtf8) {
            return new String(payload, WESTERN);
        }
    }
}
