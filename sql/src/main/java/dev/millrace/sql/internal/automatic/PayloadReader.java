package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.template.TopicSelector;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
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

    private static final String VALUE = "value";

    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(PayloadJson.MAX_DEPTH)
                            // We never ask the parser for a number's value, and keep no name past its batch.
                            .maxNumberLength(Integer.MAX_VALUE)
                            .maxNameLength(Integer.MAX_VALUE)
                            .build())
                    .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                    .build())
            .build();

    private final Key root = Key.root();
    private final Format format;
    private final TopicSelector topics;
    private final List<String> levels;
    private int members;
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
        PayloadText payload = PayloadText.of(message.payload());
        PayloadText document = payload.base64() ? withoutTerminator(message.payload(), payload) : payload;
        List<Row> rows = format == Format.JSON && !document.base64() ? json(message, document.text()) : null;
        return rows == null
                ? single(message, Value.of(payload.base64() ? Kind.BASE64 : Kind.TEXT, payload.text()))
                : rows;
    }

    /** Firmware in C often sends a string's closing NUL too. After anything but JSON's brackets it may be data. */
    private static PayloadText withoutTerminator(byte[] bytes, PayloadText whole) {
        int end = bytes.length;
        while (end > 1 && bytes[end - 1] == 0) {
            end--;
        }
        return bytes[end - 1] == '}' || bytes[end - 1] == ']' ? PayloadText.of(Arrays.copyOf(bytes, end)) : whole;
    }

    /** Null if the text is not JSON. */
    private @Nullable List<Row> json(Message message, String payload) {
        String text = payload.startsWith("\uFEFF") ? payload.substring(1) : payload;
        List<Row> rows = document(message, text);
        if (rows != null) {
            return rows;
        }
        String repaired = PayloadJson.repaired(text);
        return repaired.equals(text) ? null : document(message, repaired);
    }

    private @Nullable List<Row> document(Message message, String text) {
        members = 0;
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
            throw new BadEntryException("the payload's JSON is nested more than " + PayloadJson.MAX_DEPTH + " deep");
        } catch (JacksonException notJson) {
            return null;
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
        Row row = new Row(message, index);
        for (String name : levels) {
            String level = topics.level(message.topic(), name);
            if (level != null) {
                row.add(root.level(name, row), Value.of(Kind.TEXT, Storable.text(level)));
            }
        }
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
            Key key = parent.member(Storable.text(name), row);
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
    }

    private static @Nullable Value leaf(JsonParser parser) {
        return switch (parser.currentToken()) {
            case VALUE_STRING -> Value.string(parser.getString());
            case VALUE_NUMBER_INT -> Value.integer(parser.getString());
            case VALUE_NUMBER_FLOAT -> Value.fraction(parser.getString());
            case VALUE_TRUE -> Value.of(true);
            case VALUE_FALSE -> Value.of(false);
            case START_ARRAY -> Value.of(Kind.JSON, array(parser));
            default -> null;
        };
    }

    /** Copies the array with its numbers digit for digit. */
    private static String array(JsonParser parser) {
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = JSON.createGenerator(text)) {
            copy.writeStartArray();
            while (!copy.streamWriteContext().inRoot()) {
                switch (parser.nextToken()) {
                    case PROPERTY_NAME -> copy.writeName(Storable.text(parser.currentName()));
                    case VALUE_STRING -> copy.writeString(Storable.text(parser.getString()));
                    case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> copy.writeNumber(parser.getString());
                    default -> copy.copyCurrentEvent(parser);
                }
            }
        }
        return text.toString();
    }
}
