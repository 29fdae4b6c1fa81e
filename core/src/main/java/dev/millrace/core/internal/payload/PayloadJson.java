package dev.millrace.core.internal.payload;

import dev.millrace.core.internal.pipeline.BadEntryException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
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

    /** Several pipelines parse at once, and would contend for a shared pool of buffers. */
    private static final ObjectReader READER = JsonMapper.builder(JsonFactory.builder()
                    .recyclerPool(JsonRecyclerPools.threadLocalPool())
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .build())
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
        PayloadText decoded = PayloadText.of(payload);
        if (decoded.base64()) {
            return null;
        }
        String text = decoded.text().startsWith("\uFEFF") ? decoded.text().substring(1) : decoded.text();
        try {
            return read(text);
        } catch (StreamConstraintsException e) {
            throw new BadEntryException("the payload's JSON is past a limit: " + e.getOriginalMessage());
        } catch (JacksonException | NumberFormatException e) {
            return parseRepaired(text);
        }
    }

    private static @Nullable JsonNode parseRepaired(String text) {
        try {
            return read(repaired(text));
        } catch (JacksonException | NumberFormatException e) {
            // A log line such as "[12:00:01] booted" is plain text, not a broken array.
            if (!CONTAINER.matcher(text).lookingAt()) {
                return null;
            }
            String cause = e instanceof JacksonException json ? json.getOriginalMessage() : e.getMessage();
            throw new BadEntryException("the payload is not valid JSON: " + cause);
        }
    }

    /**
     * The text with {@code null} for each {@code nan} and {@code Infinity} that is not inside a string, and U+FFFD for
     * half a surrogate pair, which the parser refuses in a key.
     */
    public static String repaired(String text) {
        String paired =
                ESCAPE_OR_HALF_A_PAIR.matcher(text).replaceAll(match -> match.group(1) == null ? "$0" : "\uFFFD");
        return STRING_OR_NOT_FINITE
                .matcher(paired)
                .replaceAll(match -> match.group(1) == null ? Matcher.quoteReplacement(match.group()) : "null");
    }

    private static @Nullable JsonNode read(String text) {
        JsonNode node = READER.readTree(text);
        return node.isMissingNode() ? null : node;
    }
}
