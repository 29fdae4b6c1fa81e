package dev.millrace.core.internal.template;

import dev.millrace.core.internal.InvalidInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The way to one field of a document, written {@code .a.b[0]["odd key"]}. */
final class JsonPath {
    private static final Pattern STEP = Pattern.compile(
            "\\.(?<key>[^.\\[\\]\"\\s]++)|\\.?\\[(?<index>\\d{1,9})]|\\.?\\[\"(?<quoted>(?:[^\"\\\\]|\\\\.)*+)\"]");

    private final List<Object> steps;

    private JsonPath(List<Object> steps) {
        this.steps = steps;
    }

    static JsonPath parse(String path) {
        List<Object> steps = new ArrayList<>();
        Matcher matcher = STEP.matcher(path);
        for (int at = 0; at < path.length(); at = matcher.end()) {
            if (!matcher.region(at, path.length()).lookingAt()) {
                throw new InvalidInputException(
                        "a path into the payload is written like ${payload.a.b[0]} or ${payload[\"odd key\"]}");
            }
            if (matcher.group("index") != null) {
                steps.add(Integer.parseInt(matcher.group("index")));
            } else {
                String key = matcher.group("key") != null
                        ? matcher.group("key")
                        : matcher.group("quoted").replaceAll("\\\\(.)", "$1");
                steps.add(key);
            }
        }
        return new JsonPath(steps);
    }

    /** Keys as strings, and indexes as integers. */
    List<Object> steps() {
        return steps;
    }
}
