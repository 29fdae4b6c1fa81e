package dev.millrace.broker.internal.feed;

import dev.millrace.broker.internal.state.SubscriptionTree;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.template.TopicSelector;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** The topics that any of several readers wants, found in time that does not grow with their filters. It never changes. */
final class WantedTopics {
    /** Up to this many filters, trying each is quicker than the tree. */
    private static final int FEW_FILTERS = 8;

    /** Those that are few, or that state no filters. */
    private final List<Predicate<String>> asked = new ArrayList<>();
    /** Each filter leads to its reader's exclusions, so that readers with the same ones count once. */
    private final SubscriptionTree<List<TopicFilter>> indexed = new SubscriptionTree<>();

    WantedTopics(List<Predicate<String>> readers) {
        int filters = 0;
        for (Predicate<String> reader : readers) {
            if (reader instanceof TopicSelector selector) {
                filters += selector.filters().size();
                if (filters > FEW_FILTERS) {
                    List<TopicFilter> exclusions = selector.exclusions();
                    selector.filters().forEach(filter -> indexed.add(filter, exclusions));
                    continue;
                }
            }
            asked.add(reader);
        }
    }

    boolean contains(String topic) {
        for (int i = 0; i < asked.size(); i++) {
            if (asked.get(i).test(topic)) {
                return true;
            }
        }
        if (indexed.isEmpty()) {
            return false;
        }
        boolean[] found = {false};
        indexed.match(topic, exclusions -> found[0] = found[0] || noneMatches(exclusions, topic));
        return found[0];
    }

    private static boolean noneMatches(List<TopicFilter> filters, String topic) {
        for (TopicFilter filter : filters) {
            if (filter.matches(topic)) {
                return false;
            }
        }
        return true;
    }
}
