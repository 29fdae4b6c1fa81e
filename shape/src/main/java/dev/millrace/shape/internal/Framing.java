package dev.millrace.shape.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.value.Values;
import java.util.Arrays;
import java.util.Set;

/** What senders put around a value: an editor's byte order mark before it, and the NUL that ends a string in C after it. */
final class Framing {
    private static final byte[] MARK = "\uFEFF".getBytes(UTF_8);
    private static final Set<String> WORDS = Set.of("true", "false", "null");

    private Framing() {}

    /** The bytes without either, which are the same array if they have neither. */
    static byte[] strip(byte[] sent) {
        int from = sent.length >= MARK.length && sent[0] == MARK[0] && sent[1] == MARK[1] && sent[2] == MARK[2]
                ? MARK.length
                : 0;
        int to = endsInNul(sent) ? end(sent, from) : sent.length;
        return from == 0 && to == sent.length ? sent : Arrays.copyOfRange(sent, from, to);
    }

    static boolean endsInNul(byte[] bytes) {
        return bytes.length > 0 && bytes[bytes.length - 1] == 0;
    }

    /**
     * A document may fill only the start of a buffer that is sent whole. A number may not: 53 as a little-endian integer
     * of 32 bits is the digit 5 and three NULs.
     */
    private static int end(byte[] sent, int from) {
        int end = sent.length;
        while (end > from && sent[end - 1] == 0) {
            end--;
        }
        int last = end - 1;
        while (last > from && sent[last] >= 0 && sent[last] <= ' ') {
            last--;
        }
        if (last < from) {
            return sent.length;
        }
        boolean document = sent[last] == '}' || sent[last] == ']';
        boolean scalar = end == sent.length - 1 && (sent[last] == '"' || isNumberOrWord(sent, from, end));
        return document || scalar ? end : sent.length;
    }

    private static boolean isNumberOrWord(byte[] sent, int from, int to) {
        if (to - from > Values.MAX_READING_CHARACTERS) {
            return false;
        }
        String text = new String(sent, from, to - from, UTF_8);
        return Values.reading(text) != null || WORDS.contains(text.strip());
    }
}
