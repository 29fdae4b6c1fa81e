package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.payload.JsonText;
import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.template.TopicSelector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/** Turns the payloads of one batch into rows, in one pass over each. */
final class PayloadReader {
    /** Objects and their members. It bounds the heap that one message takes. */
    static final int MAX_MEMBERS = 250_000;

    /** The parser holds a key three times over. */
    private static final int MAX_KEY_LENGTH = 1 << 20;

    private static final int HEAP_OF_A_MEMBER = 80;
    private static final int HEAP_OF_A_NEW_KEY = 300;

    private static final String VALUE = "value";

    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(PayloadJson.MAX_DEPTH)
                            // We never ask the parser for a number's value.
                            .maxNumberLength(Integer.MAX_VALUE)
                            .maxNameLength(MAX_KEY_LENGTH)
                            .build())
                    .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                    .build())
            .build();

    private static final JsonText NO_TEXT = new JsonText("", true);

    private final Key root = Key.root();
    private final Format format;
    private final TopicSelector topics;
    private final List<String> levels;
    private final Map<String, Value> levelValues = new LinkedHashMap<>();
    private JsonText values = NO_TEXT;
    private int members;
    private long heap;
    private long membersInAll;

    PayloadReader(Format format, TopicSelector topics) {
        this.format = format;
        this.topics = topics;
        this.levels = topics.names();
    }

    /** A measure of the heap that the rows so far take. */
    long membersRead() {
        return membersInAll;
    }

    /** Throws {@link BadEntryException} if the payload is past a limit. */
    List<Row> read(Message message) {
        if (message.payload().length == 0) {
            return List.of();
        }
        readLevels(message);
        List<Row> rows = format == Format.JSON ? json(message, withoutTerminator(message.payload())) : null;
        if (rows != null) {
            return rows;
        }
        heap = RowHeap.requireFor(message.payload());
        PayloadText payload = PayloadText.of(message.payload());
        return single(message, Value.of(payload.base64() ? Kind.BASE64 : Kind.TEXT, payload.text()));
    }

    /** Once for all the rows of a message. */
    private void readLevels(Message message) {
        levelValues.clear();
        for (String name : levels) {
            String level = topics.level(message.topic(), name);
            if (level != null) {
                levelValues.put(name, Value.of(Kind.TEXT, Storable.text(level)));
            }
        }
    }

    /** Firmware in C often sends a string's closing NUL too. After anything but JSON's brackets it may be data. */
    private static byte[] withoutTerminator(byte[] bytes) {
        int end = bytes.length;
        while (end > 1 && bytes[end - 1] == 0) {
            end--;
        }
        boolean terminated = end < bytes.length && (bytes[end - 1] == '}' || bytes[end - 1] == ']');
        return terminated ? Arrays.copyOf(bytes, end) : bytes;
    }

    /** Null if the bytes are not JSON. Each attempt decodes them itself, so that no two texts are held at once. */
    private @Nullable List<Row> json(Message message, byte[] payload) {
        List<Row> rows = decoded(message, payload);
        byte[] repaired = rows == null && PayloadText.isText(payload) ? PayloadJson.repaired(payload) : null;
        return repaired == null ? rows : decoded(message, repaired);
    }

    private @Nullable List<Row> decoded(Message message, byte[] payload) {
        heap = RowHeap.requireFor(payload);
        PayloadText text = PayloadText.of(payload);
        return text.base64() ? null : document(message, PayloadJson.withoutMark(text.text()));
    }

    private @Nullable List<Row> document(Message message, String text) {
        members = 0;
        values = new JsonText(text, true);
        try (JsonParser parser = JSON.createParser(text)) {
            JsonToken first = parser.nextToken();
            if (first == null) {
                return null;
            }
            List<Row> rows = switch (first) {
                case START_OBJECT -> List.of(object(parser, row(message, Row.NOT_IN_AN_ARRAY)));
                case START_ARRAY -> objects(parser, message);
                default -> single(message, leaf(parser));
            };
            if (rows.isEmpty()) {
                return wholeArray(message, text);
            }
            return parser.nextToken() == null ? rows : null;
        } catch (StreamConstraintsException e) {
            throw new BadEntryException(
                    e.getOriginalMessage().startsWith("Name length")
                            ? "the payload has a key of more than " + MAX_KEY_LENGTH + " characters"
                            : "the payload's JSON is nested more than " + PayloadJson.MAX_DEPTH + " deep");
        } catch (JacksonException notJson) {
            return null;
        } finally {
            values = NO_TEXT;
        }
    }

    /** Empty unless the array holds objects and nothing else. */
    private List<Row> objects(JsonParser parser, Message message) {
        List<Row> rows = new ArrayList<>();
        while (parser.nextToken() == JsonToken.START_OBJECT) {
            rows.add(object(parser, row(message, rows.size())));
        }
        return parser.currentToken() == JsonToken.END_ARRAY ? rows : List.of();
    }

    private @Nullable List<Row> wholeArray(Message message, String text) {
        try (JsonParser parser = JSON.createParser(text)) {
            parser.nextToken();
            Value array = leaf(parser);
            return parser.nextToken() == null ? single(message, array) : null;
        }
    }

    private List<Row> single(Message message, @Nullable Value value) {
        members = 0;
        Row row = row(message, Row.NOT_IN_AN_ARRAY);
        if (value != null) {
            row.add(root.member(VALUE, row), value);
        }
        return List.of(row);
    }

    private Row row(Message message, int index) {
        count();
        Row row = new Row(message, index, membersInAll);
        levelValues.forEach((name, level) -> row.add(root.level(name, row), level));
        return row;
    }

    private Row object(JsonParser parser, Row row) {
        flatten(parser, root, row);
        return row;
    }

    /** Says whether the object had any member. */
    private boolean flatten(JsonParser parser, Key parent, Row row) {
        boolean any = false;
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            any = true;
            count();
            int known = parent.width();
            Key key = parent.member(Storable.text(name), row);
            heap += (long) (parent.width() - known) * HEAP_OF_A_NEW_KEY;
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                Value value = leaf(parser);
                if (value != null) {
                    row.add(key, value);
                }
            } else if (!flatten(parser, key, row)) {
                row.add(key, Value.of(Kind.JSON, "{}"));
            }
        }
        return any;
    }

    private void count() {
        membersInAll++;
        if (++members > MAX_MEMBERS) {
            throw new BadEntryException("the payload has more than " + MAX_MEMBERS + " rows and keys");
        }
        heap += HEAP_OF_A_MEMBER;
        RowHeap.require(heap);
    }

    private @Nullable Value leaf(JsonParser parser) {
        return switch (parser.currentToken()) {
            case VALUE_STRING -> Value.string(values.string(parser));
            case VALUE_NUMBER_INT -> Value.integer(parser.getString());
            case VALUE_NUMBER_FLOAT -> Value.fraction(parser.getString());
            case VALUE_TRUE -> Value.of(true);
            case VALUE_FALSE -> Value.of(false);
            case START_ARRAY -> Value.of(Kind.JSON, values.container(parser));
            default -> null;
        };
    }
}
