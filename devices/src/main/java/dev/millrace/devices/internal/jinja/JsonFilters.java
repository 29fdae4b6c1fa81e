package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.defined;
import static dev.millrace.devices.internal.jinja.Python.isTrue;
import static dev.millrace.devices.internal.jinja.Python.text;
import static dev.millrace.devices.internal.jinja.Python.whole;

import dev.millrace.devices.internal.jinja.Filters.Filter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Home Assistant's {@code to_json} and {@code from_json}, and Jinja's {@code tojson}, which prints in another style. */
final class JsonFilters {
    static final Map<String, Filter> FILTERS = Map.of(
            "to_json", new Filter(JsonFilters::toJson, "ensure_ascii", "pretty_print", "sort_keys"),
            "tojson",
                    new Filter(
                            (value, with) -> new Style(true, true, "<>&'", with[0].isMissingNode() ? 0 : whole(with[0]))
                                    .print(value),
                            "indent"),
            "from_json", new Filter(JsonFilters::fromJson, "default"));

    private JsonFilters() {}

    private static JsonNode toJson(JsonNode value, JsonNode[] with) {
        return new Style(isTrue(with[0]), isTrue(with[2]), "", isTrue(with[1]) ? 2 : 0).print(value);
    }

    private static JsonNode fromJson(JsonNode value, JsonNode[] with) {
        JsonNode parsed = Python.parseJson(Python.string(value));
        return parsed.isMissingNode() ? Filters.fallBack("JSON", value, with[0]) : parsed;
    }

    /** Python's own library, which also puts a space after commas and colons, is what prints ASCII. */
    private record Style(boolean ascii, boolean sorted, String escaped, long indent) {
        JsonNode print(JsonNode value) {
            Python.checkLength(Math.abs(indent));
            StringBuilder out = new StringBuilder();
            write(value, 0, out);
            return Python.of(out.toString());
        }

        private void write(JsonNode value, int depth, StringBuilder out) {
            switch (defined(value).getNodeType()) {
                case STRING -> string(text(value), out);
                case NUMBER -> out.append(text(value));
                case BOOLEAN, NULL -> out.append(value);
                case ARRAY, OBJECT -> container(value, depth, out);
                default -> throw Python.isNot("something that JSON can hold", value);
            }
            Python.checkLength(out.length());
        }

        private void container(JsonNode value, int depth, StringBuilder out) {
            Python.checkLength(value.size());
            List<String> keys = new ArrayList<>(value.propertyNames());
            if (sorted) {
                Collections.sort(keys);
            }
            out.append(value.isArray() ? '[' : '{');
            for (int i = 0; i < value.size(); i++) {
                out.append(i == 0 ? "" : ascii && indent <= 0 ? ", " : ",").append(line(depth + 1));
                if (value.isObject()) {
                    JsonNode key = Operators.fromKey(keys.get(i));
                    string(key.isNull() ? "null" : text(key), out);
                    out.append(ascii || indent > 0 ? ": " : ":");
                }
                write(value.isObject() ? value.path(keys.get(i)) : value.path(i), depth + 1, out);
            }
            out.append(value.isEmpty() ? "" : line(depth)).append(value.isArray() ? ']' : '}');
        }

        private String line(int depth) {
            Python.checkLength(indent * depth);
            return indent <= 0 ? "" : "\n" + " ".repeat((int) indent * depth);
        }

        private void string(String text, StringBuilder out) {
            out.append('"');
            for (int i = 0; i < text.length(); i++) {
                char c = text.charAt(i);
                int known = "\"\\\n\r\t\b\f".indexOf(c);
                if (known >= 0) {
                    out.append('\\').append("\"\\nrtbf".charAt(known));
                } else if (c < ' ' || (ascii && c > '~') || escaped.indexOf(c) >= 0) {
                    out.append(String.format("\\u%04x", (int) c));
                } else {
                    out.append(c);
                }
            }
            out.append('"');
        }
    }
}
