package dev.millrace.core.internal.payload;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.pipeline.BadEntryException;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Reads JSON as devices write it: numbers stay exact, and a failed sensor's {@code nan} costs only its own field. */
public final class PayloadJson {
    public static final int MAX_DEPTH = 100;

    /** How many characters an error shows on each side of a flaw. */
    private static final int CONTEXT = 20;

    private static final StreamReadConstraints LIMITS =
            StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build();

    /** Several pipelines parse at once, and would contend for a shared pool of buffers. */
    private static final ObjectReader READER = JsonMapper.builder(JsonFactory.builder()
                    .recyclerPool(JsonRecyclerPools.threadLocalPool())
                    .streamReadConstraints(LIMITS)
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build()
            .readerFor(JsonNode.class);

    /** Strings are matched too, so that a word inside one is passed over. */
    private static final Pattern STRING_OR_NOT_FINITE =
            Pattern.compile("\"(?:[^\"\\\\]++|\\\\.?)*+\"?|([+-]?\\b(?i:nan|inf(?:inity)?)\\b)");

    /** Whole pairs and other escapes are matched too, so that they are passed over. */
    private static final Pattern ESCAPE_OR_HALF_A_PAIR = Pattern.compile(
            "\\\\(?:u(?i:d[89ab]\\p{XDigit}{2})\\\\u(?i:d[c-f]\\p{XDigit}{2})|(u(?i:d[89a-f]\\p{XDigit}{2}))|.)");

    private static final Pattern CONTAINER = Pattern.compile("\\s*+(?:\\{|\\[\\s*+[\\[{\"])");

    private PayloadJson() {}

    /**
     * The document, or null if the payload is empty, binary or plain text.
     *
     * @throws BadEntryException if it starts as a JSON document does, but is broken or nested too deeply
     */
    public static @Nullable JsonNode parse(byte[] payload) {
        return parse(payload, PayloadText.of(payload));
    }

    /** Likewise, where its text is at hand. */
    public static @Nullable JsonNode parse(byte[] payload, PayloadText decoded) {
        return parse(payload, decoded, PayloadJson::read);
    }

    /** Has the reader try the text, and then its repair. */
    public static <T> @Nullable T parse(byte[] payload, PayloadText decoded, Function<String, @Nullable T> reader) {
        if (decoded.base64()) {
            return null;
        }
        try {
            return reader.apply(decoded.text());
        } catch (JacksonException | NumberFormatException e) {
            byte[] repaired = e instanceof StreamConstraintsException ? null : repaired(payload);
            if (repaired == null) {
                requirePlainText(decoded.text(), e);
                return null;
            }
            RowHeap.require(RowHeap.requireFor(repaired) + payload.length);
            String text = new String(repaired, UTF_8);
            try {
                return reader.apply(text);
            } catch (JacksonException | NumberFormatException again) {
                requirePlainText(text, again);
                return null;
            }
        }
    }

    private static void requirePlainText(String text, RuntimeException e) {
        if (e instanceof StreamConstraintsException limit) {
            throw pastALimit(limit, LIMITS);
        }
        // A log line such as "[12:00:01] booted" is plain text, not a broken array.
        if (!CONTAINER.matcher(text).lookingAt()) {
            return;
        }
        throw new BadEntryException("the payload is not valid JSON: " + flaw(text, e));
    }

    private static String flaw(String text, RuntimeException e) {
        if (e instanceof NumberFormatException || e.getCause() instanceof NumberFormatException) {
            return "a number's exponent is out of range";
        }
        TokenStreamLocation where = ((JacksonException) e).getLocation();
        int at = where == null ? 0 : (int) Math.max(0, Math.min(where.getCharOffset(), text.length()));
        if (e instanceof UnexpectedEndOfInputException) {
            return "it ends before all that it opens is closed";
        }
        String near = text.substring(Math.max(0, at - CONTEXT), Math.min(text.length(), at + CONTEXT));
        return "it goes wrong near character " + (at + 1) + ", in " + Printable.escape(near);
    }

    /** The error for a document that is past one of its parser's limits. */
    public static BadEntryException pastALimit(StreamConstraintsException e, StreamReadConstraints limits) {
        String which = e.getOriginalMessage();
        if (which.startsWith("Name length")) {
            return new BadEntryException(
                    "the payload has a key of more than " + limits.getMaxNameLength() + " characters");
        }
        if (which.startsWith("Number value length")) {
            return new BadEntryException(
                    "the payload has a number of more than " + limits.getMaxNumberLength() + " digits");
        }
        if (which.startsWith("String value length")) {
            return new BadEntryException(
                    "the payload has a string of more than " + limits.getMaxStringLength() + " characters");
        }
        return new BadEntryException("the payload's JSON is nested more than " + limits.getMaxNestingDepth() + " deep");
    }

    /**
     * The payload with {@code null} for each {@code nan} and {@code Infinity} that is not inside a string, and U+FFFD for
     * half a surrogate pair, which the parser refuses in a key. Null if it has neither.
     */
    public static byte @Nullable [] repaired(byte[] payload) {
        // All that is looked for is ASCII, and in this form a byte stays one byte.
        String bytes = new String(payload, ISO_8859_1);
        String repaired = replace(replace(bytes, ESCAPE_OR_HALF_A_PAIR, "\\uFFFD"), STRING_OR_NOT_FINITE, "null");
        return repaired.equals(bytes) ? null : repaired.getBytes(ISO_8859_1);
    }

    /** Replaces the matches in which the pattern's group took part. The others may be long, and are not copied. */
    private static String replace(String text, Pattern pattern, String replacement) {
        StringBuilder result = new StringBuilder();
        int copied = 0;
        for (Matcher match = pattern.matcher(text); match.find(); ) {
            if (match.start(1) >= 0) {
                result.ensureCapacity(text.length() + text.length() / 4 + replacement.length());
                result.append(text, copied, match.start()).append(replacement);
                copied = match.end();
            }
        }
        return copied == 0 ? text : result.append(text, copied, text.length()).toString();
    }

    public static JsonParser parser(String text) {
        return READER.createParser(text);
    }

    private static @Nullable JsonNode read(String text) {
        JsonNode node = READER.readTree(text);
        return node.isMissingNode() ? null : node;
    }
}
