package dev.millrace.core.internal.settings;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * Typed values from one object of a settings file or a request. Every error names the field and where it was set.
 *
 * <p>Reading a key makes it known. Read them all, call {@link #rejectUnknown}, and only then insist on those that are
 * required, so that a misspelled key is reported as such. A null counts as absent.
 */
public final class Fields {
    private final JsonNode object;
    private final String prefix;
    private final FieldOrigin origin;
    private final Set<String> known = new LinkedHashSet<>();

    public Fields(JsonNode object, String prefix, FieldOrigin origin) {
        this.object = object;
        this.prefix = prefix;
        this.origin = origin;
    }

    /** The fields of JSON that the API received or the control store kept. */
    public static Fields of(JsonNode json) {
        if (!json.isObject()) {
            throw new InvalidInputException("Expected a JSON object.");
        }
        return new Fields(json, "", new FieldOrigin(null, Map.of(), Map.of()));
    }

    public boolean has(String key) {
        return origin.override(prefix + key) != null || value(key) != null;
    }

    public String text(String key, String fallback) {
        return noted(key, Objects.requireNonNullElse(optionalText(key), fallback));
    }

    public @Nullable String optionalText(String key) {
        JsonNode value = value(key);
        String override = origin.override(prefix + key);
        String text = override != null || value == null ? override : substituted(key, value);
        return text == null ? null : noted(key, text);
    }

    /** Text in which {@code ${env:NAME}} is left as it is. */
    public @Nullable String verbatim(String key) {
        JsonNode value = value(key);
        return value == null ? null : noted(key, scalar(key, value));
    }

    /** The value without the spaces around it, or empty if it is absent or blank. */
    public <T> Optional<T> parsed(String key, Function<String, T> parser) {
        String text = text(key, "").strip();
        return text.isEmpty() ? Optional.empty() : Optional.of(blaming(key, () -> parser.apply(text)));
    }

    public boolean bool(String key, boolean fallback) {
        return noted(key, parsed(key, Units::bool).orElse(fallback));
    }

    public int integer(String key, int fallback, int min, int max) {
        return noted(key, parsed(key, text -> Units.integer(text, min, max)).orElse(fallback));
    }

    public long size(String key, long fallback, long min, long max) {
        return noted(key, parsed(key, text -> Units.size(text, min, max)).orElse(fallback));
    }

    public Duration duration(String key, Duration fallback, Duration min, Duration max) {
        return noted(key, parsed(key, text -> Units.duration(text, min, max)).orElse(fallback));
    }

    /** Null if it is absent, or is the word that stands for no limit. */
    public @Nullable Duration durationOr(String key, String unlimited, Duration min, Duration max) {
        return text(key, "").strip().equalsIgnoreCase(unlimited)
                ? null
                : parsed(key, text -> noted(key, Units.duration(text, min, max)))
                        .orElse(null);
    }

    public Optional<Path> path(String key) {
        // Taken as written, it would make a directory named ~, which is dangerous to remove.
        if (text(key, "").strip().startsWith("~/")) {
            throw invalid(key, "starts with ~, which only a shell expands; write the path in full");
        }
        try {
            return parsed(key, Path::of);
        } catch (InvalidPathException e) {
            throw invalid(key, "is not a path: " + e.getReason());
        }
    }

    /** One of an enum's constants, which users write in lower case. */
    public <E extends Enum<E>> E choice(String key, E fallback) {
        List<E> choices = List.of(fallback.getDeclaringClass().getEnumConstants());
        List<String> names = choices.stream().map(Units::show).toList();
        E chosen = parsed(key, text -> {
                    int index = names.indexOf(text.toLowerCase(Locale.ROOT));
                    if (index < 0) {
                        throw Units.expected("one of " + String.join(", ", names), text);
                    }
                    return choices.get(index);
                })
                .orElse(fallback);
        return noted(key, chosen);
    }

    /** A list, for which a single value may stand. The environment separates items with commas. */
    public List<String> texts(String key, List<String> fallback) {
        return noted(key, list(key, fallback));
    }

    private List<String> list(String key, List<String> fallback) {
        JsonNode value = value(key);
        String override = origin.override(prefix + key);
        if (override != null) {
            return Arrays.stream(override.split(","))
                    .map(String::strip)
                    .filter(item -> !item.isEmpty())
                    .toList();
        }
        if (value == null) {
            return fallback;
        }
        if (!value.isArray()) {
            return List.of(substituted(key, value));
        }
        List<String> items = new ArrayList<>();
        for (JsonNode item : value) {
            items.add(substituted(key + "[" + items.size() + "]", item));
        }
        return List.copyOf(items);
    }

    /** An object whose keys are the user's own. */
    public Map<String, String> textMap(String key) {
        Map<String, String> entries = new LinkedHashMap<>();
        for (Map.Entry<String, JsonNode> entry : section(key).object.properties()) {
            entries.put(entry.getKey(), substituted(key + "." + entry.getKey(), entry.getValue()));
        }
        return entries;
    }

    public Fields section(String key) {
        return nested(key, Objects.requireNonNullElseGet(value(key), JsonNodeFactory.instance::objectNode));
    }

    public List<Fields> sections(String key) {
        JsonNode list = Objects.requireNonNullElseGet(value(key), JsonNodeFactory.instance::arrayNode);
        if (!list.isArray()) {
            throw invalid(key, "must be a list, each item starting with a dash");
        }
        List<Fields> items = new ArrayList<>();
        for (JsonNode item : list) {
            items.add(nested(key + "[" + items.size() + "]", item));
        }
        return items;
    }

    private Fields nested(String key, JsonNode value) {
        if (!value.isObject()) {
            throw invalid(key, "must hold keys and their values");
        }
        return new Fields(value, prefix + key + ".", origin);
    }

    /** Lets a key pass unread. */
    public void ignore(String key) {
        known.add(key);
    }

    public void rejectUnknown() {
        for (String key : object.propertyNames()) {
            if (!known.contains(key)) {
                String problem = "Unknown key " + quote(prefix + key) + "." + Nearest.hint(key, known);
                throw new InvalidFieldException(key, origin.locate(prefix + key) + problem);
            }
        }
    }

    /** Runs a check of one field, and adds the field's name and place to its complaint. */
    public <T> T blaming(String key, Supplier<T> check) {
        try {
            return check.get();
        } catch (InvalidInputException e) {
            throw blame(key, e);
        }
    }

    /** The complaint with the field's name and place added. */
    public InvalidFieldException blame(String key, InvalidInputException complaint) {
        String problem = String.valueOf(complaint.getMessage());
        boolean readsOn = problem.matches("(?s)(must|names|needs|is) .*");
        return invalid(key, readsOn ? problem : "is wrong: " + problem);
    }

    /** An error about one field. The problem reads on from its name, as in "must be a number". */
    public InvalidFieldException invalid(String key, String problem) {
        String end = problem.endsWith(".") || problem.endsWith("?") ? "" : ".";
        return new InvalidFieldException(
                key.replaceFirst("[\\[.].*", ""), origin.locate(prefix + key) + prefix + key + " " + problem + end);
    }

    private <T> T noted(String key, T value) {
        origin.note(prefix + key, value);
        return value;
    }

    private @Nullable JsonNode value(String key) {
        known.add(key);
        JsonNode value = object.get(key);
        return value == null || value.isNull() ? null : value;
    }

    private String substituted(String key, JsonNode value) {
        String text = scalar(key, value);
        return blaming(key, () -> origin.substitute(text));
    }

    private String scalar(String key, JsonNode value) {
        if (value.isNull()) {
            throw invalid(key, "is empty" + origin.quotingHint("a value that starts with #"));
        }
        if (value.isContainer()) {
            throw invalid(key, "must be a single value" + origin.quotingHint("text that starts with [ or {"));
        }
        return value.asString();
    }
}
