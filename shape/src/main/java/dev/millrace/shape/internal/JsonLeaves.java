package dev.millrace.shape.internal;

import static dev.millrace.core.internal.record.LeafVisitor.NOT_IN_AN_ARRAY;

import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.record.LeafVisitor;
import dev.millrace.core.internal.value.JsonValue;
import dev.millrace.core.internal.value.Values;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;
import tools.jackson.databind.json.JsonMapper;

/** Shows the leaves of one JSON document to a visitor, as the parser passes over them. */
final class JsonLeaves {
    /** The key of what is not an object. */
    static final String VALUE = "value";

    private static final JsonValue EMPTY_OBJECT = new JsonValue("{}");
    private static final StreamReadConstraints LIMITS = StreamReadConstraints.builder()
            .maxNestingDepth(PayloadJson.MAX_DEPTH)
            // We never ask the parser for a number's value.
            .maxNumberLength(Integer.MAX_VALUE)
            // The parser holds a key three times over.
            .maxNameLength(1 << 20)
            .build();
    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .recyclerPool(JsonRecyclerPools.threadLocalPool())
                    .streamReadConstraints(LIMITS)
                    .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                    .build())
            .build();

    private final String text;
    private final JsonText values;
    private final LeafVisitor visitor;

    private JsonLeaves(String text, LeafVisitor visitor) {
        this.text = text;
        this.values = new JsonText(text, true);
        this.visitor = visitor;
    }

    /** False if the bytes are not JSON. Each attempt decodes them itself, so that no two texts are held at once. */
    static boolean walk(byte[] payload, LeafVisitor visitor) {
        if (attempt(payload, visitor)) {
            return true;
        }
        // The visitor lets go of what it was shown, which makes room for the repair.
        visitor.start();
        byte[] repaired = PayloadText.isText(payload) ? PayloadJson.repaired(payload) : null;
        return repaired != null && attempt(repaired, visitor);
    }

    private static boolean attempt(byte[] payload, LeafVisitor visitor) {
        PayloadText text = DecodedPayload.decode(payload);
        try {
            return !text.base64() && new JsonLeaves(text.text(), visitor).document();
        } catch (StreamConstraintsException e) {
            throw PayloadJson.pastALimit(e, LIMITS);
        } catch (JacksonException notJson) {
            return false;
        }
    }

    private boolean document() {
        visitor.start();
        try (JsonParser parser = JSON.createParser(text)) {
            JsonToken first = parser.nextToken();
            if (first == null) {
                return false;
            }
            if (first == JsonToken.START_OBJECT) {
                object(parser, NOT_IN_AN_ARRAY);
            } else if (first != JsonToken.START_ARRAY) {
                single(parser);
            } else if (!objects(parser)) {
                return wholeArray();
            }
            return parser.nextToken() == null;
        }
    }

    /** False unless the array holds objects and nothing else. */
    private boolean objects(JsonParser parser) {
        int index = 0;
        while (parser.nextToken() == JsonToken.START_OBJECT) {
            object(parser, index++);
        }
        return index > 0 && parser.currentToken() == JsonToken.END_ARRAY;
    }

    private boolean wholeArray() {
        visitor.start();
        try (JsonParser parser = JSON.createParser(text)) {
            parser.nextToken();
            single(parser);
            return parser.nextToken() == null;
        }
    }

    private void single(JsonParser parser) {
        visitor.row(NOT_IN_AN_ARRAY);
        leaf(VALUE, parser);
    }

    private void object(JsonParser parser, int index) {
        visitor.row(index);
        parser.nextToken();
        members(parser);
    }

    /** From the first member's name to the object's end. */
    private void members(JsonParser parser) {
        for (; parser.currentToken() == JsonToken.PROPERTY_NAME; parser.nextToken()) {
            String key = parser.currentName();
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                leaf(key, parser);
            } else if (parser.nextToken() == JsonToken.END_OBJECT) {
                visitor.leaf(key, EMPTY_OBJECT, EMPTY_OBJECT.text());
            } else {
                visitor.enter(key);
                members(parser);
                visitor.leave();
            }
        }
    }

    private void leaf(String key, JsonParser parser) {
        JsonToken token = parser.currentToken();
        String sent = switch (token) {
            case VALUE_STRING -> values.string(parser);
            case START_ARRAY -> values.container(parser);
            default -> parser.getString();
        };
        Object value = switch (token) {
            case VALUE_STRING -> sent;
            case VALUE_NUMBER_INT -> Values.ofInteger(sent);
            case VALUE_NUMBER_FLOAT -> Values.ofFraction(sent);
            case VALUE_TRUE -> true;
            case VALUE_FALSE -> false;
            case START_ARRAY -> new JsonValue(sent);
            default -> null;
        };
        visitor.leaf(key, value, sent);
    }
}
