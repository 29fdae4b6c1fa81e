package dev.millrace.broker.internal.access;

import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What one login may do. The first list that matches a topic decides, and a topic that none matches is refused. */
public final class TopicRules implements Permissions {
    public static final TopicRules NONE = new TopicRules(Rules.NONE, "", "");

    private static final int MAX_SHOWN = 20;

    private final Direction publish;
    private final Direction subscribe;
    private final boolean filters;
    private final boolean fallbackWithheld;
    private final int deepestSubscribeRule;

    /** The lists for publishing, or for receiving, in the order in which they are asked. */
    private record Direction(
            FilterList denials, FilterList grants, FilterList fallbackDenials, FilterList fallbackGrants) {
        boolean allows(String topic) {
            return !denials.matches(topic)
                    && (grants.matches(topic) || (!fallbackDenials.matches(topic) && fallbackGrants.matches(topic)));
        }

        boolean usesClientId() {
            return Stream.of(denials, grants, fallbackDenials, fallbackGrants).anyMatch(FilterList::usesClientId);
        }

        Direction forClient(String id) {
            return new Direction(
                    denials.forClient(id),
                    grants.forClient(id),
                    fallbackDenials.forClient(id),
                    hasWildcard(id) ? FilterList.EMPTY : fallbackGrants.forClient(id));
        }

        @Override
        public String toString() {
            List<String> more = fallbackGrants.texts();
            return more.isEmpty() || fallbackDenials.texts().isEmpty()
                    ? describe(
                            Stream.concat(grants.texts().stream(), more.stream())
                                    .toList(),
                            denials)
                    : describe(grants.texts(), denials) + ", and otherwise " + describe(more, fallbackDenials);
        }
    }

    TopicRules(Rules rules, String name, String prefix) {
        this(
                new Direction(
                        FilterList.of(rules.own().denyPublish(), name, prefix, true),
                        FilterList.of(rules.own().publish(), name, prefix, false),
                        FilterList.of(rules.fallback().denyPublish(), name, prefix, true),
                        FilterList.of(rules.fallback().publish(), name, prefix, false)),
                new Direction(
                        FilterList.of(rules.own().denySubscribe(), name, prefix, true),
                        FilterList.of(rules.own().subscribe(), name, prefix, false),
                        FilterList.of(rules.fallback().denySubscribe(), name, prefix, true),
                        FilterList.of(rules.fallback().subscribe(), name, prefix, false)),
                rules.filterSubscriptions(),
                false);
    }

    private TopicRules(Direction publish, Direction subscribe, boolean filters, boolean fallbackWithheld) {
        this.fallbackWithheld = fallbackWithheld;
        this.publish = publish;
        this.subscribe = subscribe;
        this.filters = filters;
        this.deepestSubscribeRule =
                Math.max(subscribe.grants().depth(), subscribe.fallbackGrants().depth());
    }

    public List<String> publish() {
        return publish.grants().texts();
    }

    public List<String> subscribe() {
        return subscribe.grants().texts();
    }

    public List<String> denyPublish() {
        return publish.denials().texts();
    }

    public List<String> denySubscribe() {
        return subscribe.denials().texts();
    }

    /** Whether a denial touches these topics, so that no further grant would allow them all. */
    public boolean denies(boolean publishing, TopicFilter topics) {
        return (publishing ? publish : subscribe).denials().overlaps(topics);
    }

    @Override
    public Permissions forClient(String clientId) {
        boolean withheld = hasWildcard(clientId)
                && Stream.of(publish, subscribe)
                        .anyMatch(lists -> !lists.fallbackGrants().texts().isEmpty());
        return publish.usesClientId() || subscribe.usesClientId() || withheld
                ? new TopicRules(publish.forClient(clientId), subscribe.forClient(clientId), filters, withheld)
                : this;
    }

    /** The fallback holds the patterns of an import, and Mosquitto withholds all of those from such an id. */
    private static boolean hasWildcard(String clientId) {
        return clientId.contains(TopicFilter.ONE_LEVEL) || clientId.contains(TopicFilter.ANY_LEVELS);
    }

    @Override
    public boolean filters() {
        return filters;
    }

    @Override
    public boolean mayPublish(String topic) {
        return publish.allows(topic);
    }

    @Override
    public boolean mayReceive(String topic) {
        return subscribe.allows(topic);
    }

    @Override
    public boolean covers(TopicFilter filter) {
        if (subscribe.denials().overlaps(filter)) {
            return false;
        }
        FilterList grants = subscribe.grants();
        return subscribe.fallbackDenials().overlaps(filter)
                ? isWithin(filter, grants::matches)
                : isWithin(
                        filter,
                        topic -> grants.matches(topic)
                                || subscribe.fallbackGrants().matches(topic));
    }

    /**
     * Tries the topics that are hardest for the grants. No rule names a level "+", so read as a topic's level it stands
     * for one that only a wildcard matches. A final # is tried as no level, one such level, two, and so on until the
     * topic is deeper than every rule, after which nothing changes. Each may be matched by a different rule.
     */
    private boolean isWithin(TopicFilter filter, Predicate<String> granted) {
        List<String> levels = filter.levels();
        int depth = levels.size() - 1;
        if (!levels.get(depth).equals(TopicFilter.ANY_LEVELS)) {
            return granted.test(filter.toString());
        }
        String topic = String.join("/", levels.subList(0, depth));
        // The parent of "#" and of "/#" is empty, which is no topic.
        if (!topic.isEmpty() && !granted.test(topic)) {
            return false;
        }
        do {
            topic = depth == 0 ? TopicFilter.ONE_LEVEL : topic + "/" + TopicFilter.ONE_LEVEL;
            if (!granted.test(topic)) {
                return false;
            }
            depth++;
        } while (depth <= deepestSubscribeRule);
        return true;
    }

    @Override
    public String toString() {
        return "publish " + publish + "; subscribe " + subscribe
                + (fallbackWithheld ? "; no fallback, since its client id holds + or #" : "");
    }

    private static String describe(List<String> grants, FilterList denials) {
        List<String> denied = denials.texts();
        return describe(grants) + (denied.isEmpty() ? "" : " but not " + describe(denied));
    }

    private static String describe(List<String> rules) {
        if (rules.isEmpty()) {
            return "nothing";
        }
        String shown = rules.stream().limit(MAX_SHOWN).map(Printable::quote).collect(joining(", "));
        return rules.size() > MAX_SHOWN ? shown + " and " + (rules.size() - MAX_SHOWN) + " more" : shown;
    }
}
