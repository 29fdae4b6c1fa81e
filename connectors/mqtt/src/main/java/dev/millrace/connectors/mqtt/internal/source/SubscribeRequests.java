package dev.millrace.connectors.mqtt.internal.source;

import static dev.millrace.core.internal.Printable.quote;
import static dev.millrace.core.internal.message.TopicFilter.ANY_LEVELS;
import static dev.millrace.core.internal.message.TopicFilter.ONE_LEVEL;

import dev.millrace.connectors.mqtt.internal.client.SubscribeRequest;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;

/** Turns a source's topic filters into subscriptions that bring each message once. */
final class SubscribeRequests {
    private SubscribeRequests() {}

    /**
     * A broker may send a message once for each filter that matches it [MQTT-3.3.5-1], and nothing tells the copies
     * from messages that were published twice. So no two of the result overlap. They are sorted, since their order
     * must not matter to the session's name.
     */
    static List<SubscribeRequest> of(List<String> filters, int qos) {
        List<SubscribeRequest> all = filters.stream()
                .distinct()
                .sorted()
                .map(filter -> new SubscribeRequest(filter, qos, true))
                .toList();
        all.forEach(subscription -> TopicFilter.parse(subscription.topicFilter()));
        List<SubscribeRequest> needed = all.stream()
                .filter(narrow -> all.stream().noneMatch(wide -> !wide.equals(narrow) && covers(wide, narrow)))
                .toList();
        for (int i = 0; i < needed.size(); i++) {
            for (SubscribeRequest other : needed.subList(0, i)) {
                if (overlap(other, needed.get(i))) {
                    throw new InvalidInputException("the topic filters " + quote(other.filter()) + " and "
                            + quote(needed.get(i).filter())
                            + " overlap, so the broker may send a message twice; use one filter that covers both");
                }
            }
        }
        return needed;
    }

    private static boolean covers(SubscribeRequest wide, SubscribeRequest narrow) {
        if (isShared(wide) || isShared(narrow) || !overlap(wide, narrow)) {
            return false;
        }
        List<String> ours = levels(wide);
        List<String> theirs = levels(narrow);
        for (int i = 0; i < ours.size(); i++) {
            if (ours.get(i).equals(ANY_LEVELS)) {
                return true;
            }
            boolean covered = i < theirs.size()
                    && !theirs.get(i).equals(ANY_LEVELS)
                    && (ours.get(i).equals(ONE_LEVEL) || ours.get(i).equals(theirs.get(i)));
            if (!covered) {
                return false;
            }
        }
        return ours.size() == theirs.size();
    }

    private static boolean overlap(SubscribeRequest one, SubscribeRequest other) {
        return TopicFilter.parse(one.topicFilter()).overlaps(TopicFilter.parse(other.topicFilter()));
    }

    private static boolean isShared(SubscribeRequest subscription) {
        return !subscription.filter().equals(subscription.topicFilter());
    }

    private static List<String> levels(SubscribeRequest subscription) {
        return TopicFilter.levelsOf(subscription.topicFilter());
    }
}
