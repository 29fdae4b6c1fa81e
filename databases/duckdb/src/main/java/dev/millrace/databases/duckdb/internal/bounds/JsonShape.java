package dev.millrace.databases.duckdb.internal.bounds;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/**
 * The sizes at one place in a JSON document, where all elements of an array count as one place. They tell a batch of many
 * small readings from one that has a huge value among them.
 */
final class JsonShape {
    static final int MAX_DEPTH = 16;
    private static final int MAX_PLACES = 2000;

    private final Map<String, JsonShape> fields = new HashMap<>();
    private @Nullable JsonShape rest;
    private double longest;
    private double longestScalar;
    private double number;
    private double count;
    private double elements;
    private double longestKey;
    private boolean nests;

    private JsonShape() {}

    /** Null unless it is an object or an array of ordinary depth. */
    static @Nullable ValueParts of(String text) {
        try (JsonParser parser = JsonMapper.shared().createParser(text)) {
            JsonToken first = parser.nextToken();
            if (first == null || !first.isStructStart()) {
                return null;
            }
            JsonShape root = new JsonShape();
            Reading reading = new Reading(parser, text.length());
            reading.value(root);
            return reading.tooDeep ? null : root.size().parts();
        } catch (JacksonException e) {
            return null;
        }
    }

    private ValueSize size() {
        if (!nests) {
            return new ValueSize(longest, 0, longest, false, number, null, null, null);
        }
        Map<String, ValueSize> sizes = new HashMap<>();
        fields.forEach((name, field) -> sizes.put(name, field.size()));
        ValueSize others = rest == null ? ValueSize.NOTHING : rest.size();
        // A string in the same place may hold a document of its own.
        others = longestScalar == 0 ? others : others.or(ValueSize.of(longestScalar, false));
        return ValueSize.of(longest, false)
                .with(new ValueParts(
                        sizes,
                        others,
                        Math.max(count, longestScalar / 2),
                        Math.max(elements, longestScalar / 2),
                        Math.max(longestKey, longestScalar),
                        false));
    }

    private static final class Reading {
        private final JsonParser parser;
        private final int length;
        private int places;
        private int depth;
        private boolean tooDeep;

        Reading(JsonParser parser, int length) {
            this.parser = parser;
            this.length = length;
        }

        /** A value is measured up to the next token, so that no string is copied. Returns the elements within it. */
        double value(JsonShape place) {
            long start = offset();
            JsonToken token = parser.currentToken();
            double elements = 0;
            if (!token.isStructStart()) {
                double number = token.isNumeric() ? Math.abs(parser.getDoubleValue()) : ValueSize.ANY;
                place.number = Math.max(place.number, number);
            } else if (depth < MAX_DEPTH) {
                elements = members(place);
            } else {
                tooDeep = true;
                parser.skipChildren();
            }
            parser.nextToken();
            double bytes = (double) (offset() - start);
            place.longest = Math.max(place.longest, bytes);
            place.longestScalar = Math.max(place.longestScalar, token.isStructStart() ? 0 : bytes);
            return elements;
        }

        private double members(JsonShape place) {
            double count = 0;
            double elements = 0;
            depth++;
            for (parser.nextToken(); !parser.currentToken().isStructEnd(); count++) {
                if (parser.currentToken() == JsonToken.PROPERTY_NAME) {
                    String name = parser.currentName();
                    place.longestKey = Math.max(place.longestKey, name.length());
                    parser.nextToken();
                    elements += value(field(place, name.toLowerCase(Locale.ROOT)));
                } else {
                    elements += 1 + value(rest(place));
                }
            }
            depth--;
            place.nests = true;
            place.count = Math.max(place.count, count);
            place.elements = Math.max(place.elements, elements);
            return elements;
        }

        private JsonShape field(JsonShape place, String name) {
            JsonShape field = place.fields.get(name);
            if (field == null && places++ < MAX_PLACES) {
                field = new JsonShape();
                place.fields.put(name, field);
            }
            return field == null ? rest(place) : field;
        }

        private static JsonShape rest(JsonShape place) {
            if (place.rest == null) {
                place.rest = new JsonShape();
            }
            return place.rest;
        }

        private long offset() {
            return parser.currentToken() == null
                    ? length
                    : parser.currentTokenLocation().getCharOffset();
        }
    }
}
