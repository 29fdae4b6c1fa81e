package dev.millrace.core.internal.settings;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a tree of fields came from, which decides what may override a value and how an error points at it. */
public final class FieldOrigin {
    public static final String VARIABLE_PREFIX = "MILLRACE_";
    private static final Pattern REFERENCE = Pattern.compile("\\$\\{env:([^}]*)}");

    private final @Nullable Path file;
    private final Map<String, Integer> lines;
    private final Map<String, String> environment;
    private final Set<String> knownVariables = new HashSet<>();
    private final Map<String, Object> values = new HashMap<>();

    /** @param lines the line of each key or list item in the file, by its path */
    public FieldOrigin(@Nullable Path file, Map<String, Integer> lines, Map<String, String> environment) {
        this.file = file;
        this.lines = lines;
        this.environment = environment;
    }

    /** The environment's value for a setting. Nothing inside a list has one. */
    @Nullable
    String override(String path) {
        if (path.contains("[")) {
            return null;
        }
        knownVariables.add(variable(path));
        return environment.get(variable(path));
    }

    /** A key is first read as text, and then perhaps as something more exact, which takes the text's place. */
    void note(String path, Object value) {
        values.put(path, value);
    }

    /** What the keys that have been read so far came to, defaults included. */
    public Map<String, Object> values() {
        return Map.copyOf(values);
    }

    public Set<String> knownVariables() {
        return knownVariables;
    }

    private static String variable(String path) {
        return VARIABLE_PREFIX + path.replace('.', '_').toUpperCase(Locale.ROOT);
    }

    /** Only the operator's own file may read the environment; a request never does. */
    String substitute(String text) {
        if (file == null) {
            return text;
        }
        return REFERENCE.matcher(text).replaceAll(reference -> {
            String value = environment.get(reference.group(1));
            if (value == null) {
                throw new InvalidInputException(
                        "needs the environment variable " + quote(reference.group(1)) + ", which is not set");
            }
            return Matcher.quoteReplacement(value);
        });
    }

    /** For a value that YAML would have read as meant, had it been in quotes. */
    String quotingHint(String what) {
        return file == null ? "" : "; in YAML, " + what + " needs quotes";
    }

    /** The start of an error about a path, which points at its value or else at the nearest thing that holds it. */
    String locate(String path) {
        if (knownVariables.contains(variable(path)) && environment.containsKey(variable(path))) {
            return variable(path) + ": ";
        }
        for (String held = path; !held.isEmpty(); held = parent(held)) {
            if (lines.containsKey(held)) {
                return file + ", line " + lines.get(held) + ": ";
            }
        }
        return "";
    }

    private static String parent(String path) {
        return path.substring(0, Math.max(0, Math.max(path.lastIndexOf('.'), path.lastIndexOf('['))));
    }
}
