package dev.millrace.shape.internal;

import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.value.JsonValue;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;

/** Reads fields of a document that is too large for a tree, which can take thirty times the size of its text. */
final class LargeDocument {
    private final String document;
    private final JsonText values;

    private LargeDocument(String document) {
        this.document = document;
        this.values = new JsonText(document, false);
    }

    /** Null, or an exception, wherever {@link PayloadJson#parse} gives that. */
    static @Nullable LargeDocument of(byte[] payload, PayloadText decoded) {
        return PayloadJson.parse(payload, decoded, LargeDocument::checked);
    }

    private static @Nullable LargeDocument checked(String text) {
        try (JsonParser parser = PayloadJson.parser(text)) {
            if (parser.nextToken() == null) {
                return null;
            }
            parser.skipChildren();
            if (parser.nextToken() != null) {
                throw new StreamReadException(parser, "more follows the document");
            }
            return new LargeDocument(text);
        }
    }

    /**
     * The value there, or null if there is none.
     *
     * @param path keys as strings, and indexes as integers
     */
    @Nullable
    Object at(List<Object> path) {
        try (JsonParser parser = PayloadJson.parser(document)) {
            parser.nextToken();
            return find(parser, path);
        }
    }

    /** Passes over the current value. Of a key that is repeated the last counts, as in a tree. */
    private @Nullable Object find(JsonParser parser, List<Object> path) {
        if (path.isEmpty()) {
            return value(parser);
        }
        if (!parser.currentToken().isStructStart()) {
            return null;
        }
        Object found = null;
        for (int index = 0; !parser.nextToken().isStructEnd(); index++) {
            Object step = index;
            if (parser.currentToken() == JsonToken.PROPERTY_NAME) {
                step = parser.currentName();
                parser.nextToken();
            }
            if (step.equals(path.get(0))) {
                found = find(parser, path.subList(1, path.size()));
            } else {
                parser.skipChildren();
            }
        }
        return found;
    }

    private @Nullable Object value(JsonParser parser) {
        return switch (parser.currentToken()) {
            case VALUE_STRING -> values.string(parser);
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_NUMBER_INT ->
                parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                        ? parser.getDecimalValue()
                        : (Object) parser.getLongValue();
            case VALUE_NUMBER_FLOAT -> decimal(parser);
            case START_ARRAY, START_OBJECT -> new JsonValue(values.container(parser));
            default -> null;
        };
    }

    private static Object decimal(JsonParser parser) {
        try {
            return parser.getDecimalValue();
        } catch (JacksonException | NumberFormatException e) {
            throw new BadEntryException("the payload is not valid JSON: a number's exponent is out of range");
        }
    }
}
