package dev.millrace.broker.internal.access;

import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One list of a login's rules, ready to be matched. */
final class FilterList {
    private static final int MAX_CLIENT_ID_LENGTH = 256;

    /** Holds the client id's place. No rule, name or prefix has this character. */
    private static final String GAP = "\0";

    static final FilterList EMPTY = new FilterList(List.of(), List.of(), false, null);

    private final List<TopicFilter> fixed;
    private final List<String> withGaps;
    private final boolean denies;

    /** An array, because it is walked for every message and a list's iterator is an allocation. */
    private final TopicFilter[] filters;

    private FilterList(List<TopicFilter> fixed, List<String> withGaps, boolean denies, @Nullable String clientId) {
        this.fixed = fixed;
        this.withGaps = withGaps;
        this.denies = denies;
        this.filters = Stream.concat(fixed.stream(), withGaps.stream().flatMap(rule -> fill(rule, clientId, denies)))
                .toArray(TopicFilter[]::new);
    }

    /** For a client that has no id. */
    static FilterList of(List<String> rules, String name, String discoveryPrefix, boolean denies) {
        if (rules.isEmpty()) {
            return EMPTY;
        }
        List<TopicFilter> fixed = new ArrayList<>();
        List<String> withGaps = new ArrayList<>();
        for (String rule : rules) {
            String filled = Rules.fill(rule, name, discoveryPrefix, GAP);
            if (filled.contains(GAP)) {
                withGaps.add(filled);
            } else {
                fixed.add(TopicFilter.parse(filled));
            }
        }
        return new FilterList(List.copyOf(fixed), List.copyOf(withGaps), denies, null);
    }

    boolean usesClientId() {
        return !withGaps.isEmpty();
    }

    FilterList forClient(String clientId) {
        return usesClientId() ? new FilterList(fixed, withGaps, denies, clientId) : this;
    }

    /** A client chooses its id, so an odd one must neither widen a grant nor slip past a denial. */
    private static Stream<TopicFilter> fill(String rule, @Nullable String id, boolean denies) {
        if (id == null || id.length() > MAX_CLIENT_ID_LENGTH || !TopicFilter.isTopic(id)) {
            String above = rule.substring(0, rule.lastIndexOf('/', rule.indexOf(GAP)) + 1);
            return denies ? Stream.of(TopicFilter.parse(above + TopicFilter.ANY_LEVELS)) : Stream.empty();
        }
        boolean widens = id.contains("/") || (id.startsWith("$") && rule.startsWith(GAP));
        return widens && !denies ? Stream.empty() : Stream.of(TopicFilter.parse(rule.replace(GAP, id)));
    }

    boolean matches(String topic) {
        for (TopicFilter filter : filters) {
            if (filter.matches(topic)) {
                return true;
            }
        }
        return false;
    }

    boolean overlaps(TopicFilter other) {
        return Arrays.stream(filters).anyMatch(other::overlaps);
    }

    /** How many levels the longest has. */
    int depth() {
        return Arrays.stream(filters)
                .mapToInt(filter -> filter.levels().size())
                .max()
                .orElse(0);
    }

    /** With the client id's placeholder still in. */
    List<String> texts() {
        return Stream.concat(
                        fixed.stream().map(TopicFilter::toString),
                        withGaps.stream().map(rule -> rule.replace(GAP, Rules.CLIENT_ID)))
                .toList();
    }
}
