package dev.millrace.core.internal.template;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The topics that an integration wants. A level written {@code {name}} is a {@code +} whose value can be
 * asked for, and a last one written <code>{name...}</code> is such a {@code #}.
 */
public final class TopicSelector implements Predicate<String> {
    private static final Pattern NAMED_LEVEL = Pattern.compile("\\{([A-Za-z_][A-Za-z0-9_]*)(\\.\\.\\.)?}");

    private final List<NamedFilter> included;
    private final List<NamedFilter> excluded;
    private final List<String> names;

    private record NamedFilter(TopicFilter filter, Map<String, Integer> levels, int restFrom) {}

    private TopicSelector(List<NamedFilter> included, List<NamedFilter> excluded) {
        this.included = included;
        this.excluded = excluded;
        this.names = included.stream()
                .flatMap(named -> named.levels().keySet().stream())
                .distinct()
                .toList();
    }

    /** Throws {@link InvalidInputException} if a filter is malformed. */
    public static TopicSelector parse(List<String> topics, List<String> exclude) {
        return new TopicSelector(
                topics.stream().map(TopicSelector::parseFilter).toList(),
                exclude.stream().map(TopicSelector::parseFilter).toList());
    }

    private static NamedFilter parseFilter(String text) {
        List<String> levels = new ArrayList<>(TopicFilter.levelsOf(text));
        Map<String, Integer> names = new LinkedHashMap<>();
        int restFrom = -1;
        for (int i = 0; i < levels.size(); i++) {
            String level = levels.get(i);
            Matcher named = NAMED_LEVEL.matcher(level);
            if (named.matches()) {
                if (names.put(named.group(1), i) != null) {
                    throw new InvalidInputException("the topic filter " + quote(text) + " has " + level + " twice");
                }
                restFrom = named.group(2) == null ? -1 : i;
                if (restFrom == i && i < levels.size() - 1) {
                    throw new InvalidInputException(
                            "the topic filter " + quote(text) + " may have " + level + " only as its last level");
                }
                levels.set(i, restFrom == i ? TopicFilter.ANY_LEVELS : TopicFilter.ONE_LEVEL);
            } else if (level.contains("{") || level.contains("}")) {
                throw new InvalidInputException("the topic filter " + quote(text)
                        + " may have {name} only as a whole level, named with letters, digits and _");
            }
        }
        return new NamedFilter(TopicFilter.parse(String.join("/", levels)), names, restFrom);
    }

    @Override
    public boolean test(String topic) {
        return anyMatches(included, topic) && !anyMatches(excluded, topic);
    }

    private static boolean anyMatches(List<NamedFilter> filters, String topic) {
        for (NamedFilter named : filters) {
            if (named.filter().matches(topic)) {
                return true;
            }
        }
        return false;
    }

    /** The filters to subscribe to. */
    public List<TopicFilter> filters() {
        return included.stream().map(NamedFilter::filter).toList();
    }

    /** A topic that one of these matches is not wanted, whatever else matches it. */
    public List<TopicFilter> exclusions() {
        return excluded.stream().map(NamedFilter::filter).toList();
    }

    /** The names of levels, in the order written. */
    public List<String> names() {
        return names;
    }

    /** The level's value, by the first filter that both matches the topic and has that name. */
    public @Nullable String level(String topic, String name) {
        for (NamedFilter named : included) {
            Integer index = named.levels().get(name);
            if (index != null && named.filter().matches(topic)) {
                List<String> levels = TopicFilter.levelsOf(topic);
                if (index != named.restFrom()) {
                    return levels.get(index);
                }
                // As # does, it also matches the level above it.
                return index == levels.size() ? null : String.join("/", levels.subList(index, levels.size()));
            }
        }
        return null;
    }
}
