package dev.millrace.shape.internal.tree;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;

/** Builds a tree of the tokens of JSON or CBOR. The parser bounds their depth. */
public final class TreeReader {
    private final JsonParser parser;
    private final TreeBudget budget;

    private TreeReader(JsonParser parser, TreeBudget budget) {
        this.parser = parser;
        this.budget = budget;
    }

    /** Reads the document that begins at the parser's current token, and throws if anything follows it. */
    public static @Nullable Object read(JsonParser parser, FieldSelection selection, TreeBudget budget) {
        Object tree = new TreeReader(parser, budget).value(selection);
        if (parser.nextToken() != null) {
            throw new StreamReadException(parser, "more follows the document");
        }
        return tree;
    }

    private @Nullable Object value(FieldSelection selection) {
        budget.values(1);
        return switch (parser.currentToken()) {
            case START_OBJECT -> object(selection);
            case START_ARRAY -> array(selection);
            case VALUE_STRING -> parser.getString();
            case VALUE_TRUE -> true;
            case VALUE_FALSE -> false;
            case VALUE_NUMBER_INT ->
                parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                        ? Trees.integer(parser.getBigIntegerValue())
                        : (Object) parser.getLongValue();
            case VALUE_NUMBER_FLOAT -> fraction();
            case VALUE_EMBEDDED_OBJECT ->
                parser.getEmbeddedObject() instanceof byte[] bytes ? Trees.base64(bytes) : null;
            default -> null;
        };
    }

    private @Nullable Object fraction() {
        return switch (parser.getNumberTypeFP()) {
            case FLOAT16, FLOAT32 -> Trees.fraction(parser.getFloatValue());
            case DOUBLE64 -> Trees.fraction(parser.getDoubleValue());
            default -> parser.getDecimalValue();
        };
    }

    private Object object(FieldSelection selection) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (String key = parser.nextName(); key != null; key = parser.nextName()) {
            parser.nextToken();
            FieldSelection wanted = selection.member(key);
            if (wanted == null) {
                parser.skipChildren();
            } else {
                object.put(key, value(wanted));
            }
        }
        return object;
    }

    private Object array(FieldSelection selection) {
        List<@Nullable Object> array = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            array.add(value(selection));
        }
        return array.isEmpty() ? Trees.EMPTY_LIST : array;
    }
}
