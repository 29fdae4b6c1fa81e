package dev.millrace.shape.internal.expression;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.template.Placeholder;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.shape.internal.tree.FieldSelection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The names that an integration's expressions may start from, which are those of its placeholders. */
public final class ExpressionNames {
    private final Map<String, Placeholder> ofMessages = new HashMap<>();
    private final Map<String, Placeholder> ofEvents = new HashMap<>();
    private final Map<String, Map<String, Placeholder>> groups = new HashMap<>();
    private final Set<String> roots = new TreeSet<>(Set.of("payload"));
    private final FieldSelection selection;

    /** For the records that a destination is given. */
    public static ExpressionNames of(TargetRequest request) {
        return new ExpressionNames(request, new FieldSelection(), Set.of());
    }

    /**
     * For one step of shaping.
     *
     * @param selection is told what the expressions read of the payload
     * @param notYet the names that only a later step gives a value
     */
    public ExpressionNames(TargetRequest request, FieldSelection selection, Set<String> notYet) {
        this.selection = selection;
        Placeholders placeholders = request.placeholders();
        if (request.messages()) {
            placeholders.messageNames().forEach(name -> add(placeholders.forMessages(name), ofMessages));
            roots.add("props");
        }
        if (request.events()) {
            placeholders.eventNames().forEach(name -> add(placeholders.forEvents(name), ofEvents));
        }
        roots.removeAll(notYet);
    }

    private void add(Placeholder placeholder, Map<String, Placeholder> fields) {
        String[] parts = placeholder.name().split("\\.", 2);
        roots.add(parts[0]);
        if (parts.length == 1) {
            fields.put(parts[0], placeholder);
        } else {
            groups.computeIfAbsent(parts[0], group -> new LinkedHashMap<>()).put(parts[1], placeholder);
        }
    }

    Set<String> roots() {
        return roots;
    }

    FieldSelection selection() {
        return selection;
    }

    @Nullable
    Placeholder field(String name, Entry entry) {
        return (entry instanceof Message ? ofMessages : ofEvents).get(name);
    }

    Map<String, Placeholder> group(String name) {
        return groups.getOrDefault(name, Map.of());
    }

    /** Takes the keys with which a path begins, and throws if no record could have them. */
    void use(List<String> keys) {
        String root = keys.get(0);
        if (root.equals("topic") && keys.size() > 1 && !group(root).containsKey(keys.get(1))) {
            throw new InvalidInputException("topic." + Printable.escape(keys.get(1))
                    + " needs a topic filter with a level written {" + Printable.escape(keys.get(1)) + "}."
                    + Nearest.hint(keys.get(1), group(root).keySet()));
        }
        if (!roots.contains(root)) {
            throw new InvalidInputException(
                    root.equals("item")
                            ? "item exists only once each has made it"
                            : "the name " + quote(root) + " is unknown." + hint(root));
        }
        if (root.equals("columns") && keys.size() > 1 && !group(root).containsKey(keys.get(1))) {
            throw new InvalidInputException("there is no column " + quote(keys.get(1)) + "."
                    + Nearest.hint(keys.get(1), group(root).keySet()));
        }
        if (root.equals("payload")) {
            selection.add(keys.subList(1, keys.size()));
        }
    }

    private String hint(String unknown) {
        if (unknown.equals("topic")) {
            return " Did you mean topicName?";
        }
        String nearest = Nearest.among(unknown, roots).orElseThrow();
        return Nearest.distance(unknown, nearest) <= Math.max(1, unknown.length() / 3)
                ? Nearest.hint(unknown, roots)
                : " A field is written " + (roots.contains("item") ? "item." : "payload.") + Printable.escape(unknown)
                        + ", text stands in quotes, and a key with a sign or a space in backticks.";
    }
}
