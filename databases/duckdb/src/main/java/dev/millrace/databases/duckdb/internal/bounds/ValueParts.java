package dev.millrace.databases.duckdb.internal.bounds;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What is known of the parts of a list, a struct or a JSON document.
 *
 * @param fields by their names in lower case
 * @param rest any element, and any member that is not among the fields
 * @param count the most elements or members
 * @param elements the most elements of all lists within it
 * @param longestKey the bytes of a member's name
 * @param isTyped whether it is surely no text, so that its length is its count
 */
record ValueParts(
        Map<String, ValueSize> fields,
        ValueSize rest,
        double count,
        double elements,
        double longestKey,
        boolean isTyped) {
    static ValueParts ofStruct(Map<String, ValueSize> fields) {
        double elements = fields.values().stream()
                .mapToDouble(field -> field.parts() == null ? 0 : field.elements())
                .sum();
        double key = fields.keySet().stream().mapToInt(String::length).max().orElse(0);
        return new ValueParts(fields, ValueSize.NOTHING, fields.size(), elements, key, true);
    }

    ValueSize any() {
        return ValueSize.oneOf(fields.values()).or(rest);
    }

    ValueSize named(String name) {
        return fields.getOrDefault(name.toLowerCase(Locale.ROOT), ValueSize.NOTHING)
                .or(rest);
    }

    ValueSize anywhere(String name) {
        ValueSize found = fields.getOrDefault(name, ValueSize.NOTHING);
        for (ValueSize part :
                Stream.concat(fields.values().stream(), Stream.of(rest)).toList()) {
            ValueParts inner = part.parts();
            found = inner == null ? found : found.or(inner.anywhere(name));
        }
        return found;
    }

    ValueParts or(ValueParts other) {
        Map<String, ValueSize> both = new HashMap<>(fields);
        other.fields.forEach((name, size) -> both.merge(name, size, ValueSize::or));
        return new ValueParts(
                both,
                rest.or(other.rest),
                Math.max(count, other.count),
                Math.max(elements, other.elements),
                Math.max(longestKey, other.longestKey),
                isTyped && other.isTyped);
    }

    ValueParts typed(double overhead) {
        UnaryOperator<ValueSize> typing = part -> part.parts() == null ? part : part.typed(overhead);
        Map<String, ValueSize> typed = new HashMap<>();
        fields.forEach((name, size) -> typed.put(name, typing.apply(size)));
        return new ValueParts(typed, typing.apply(rest), count, elements, longestKey, true);
    }

    ValueParts asText() {
        return new ValueParts(fields, rest, count, elements, longestKey, false);
    }
}
