package dev.millrace.server.internal.console;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.core.internal.template.TopicSelector;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The last few messages of some topics. A preview asks at every keystroke, so the same filters read only what is new. */
final class RecentMessages {
    static final int MAX_MESSAGES = 10;

    private static final int MAX_PAYLOAD_BYTES = 1 << 20;

    private final BrokerNode broker;
    private final Deque<ApplicationMessage> newestFirst = new ArrayDeque<>();
    private List<List<String>> filters = List.of();
    private long readUpTo;

    RecentMessages(BrokerNode broker) {
        this.broker = broker;
    }

    synchronized List<ApplicationMessage> between(long start, long end, List<String> topics, List<String> exclude) {
        if (!filters.equals(List.of(topics, exclude))) {
            filters = List.of(topics, exclude);
            newestFirst.clear();
            readUpTo = 0;
        }
        TopicSelector selector = TopicSelector.parse(topics, exclude);
        broker.feeds().recall(Math.max(start, readUpTo), end, message -> {
            if (selector.test(message.topic().name()) && message.content().payload().length <= MAX_PAYLOAD_BYTES) {
                newestFirst.addFirst(message);
                if (newestFirst.size() > MAX_MESSAGES) {
                    newestFirst.removeLast();
                }
            }
            return true;
        });
        readUpTo = Math.max(readUpTo, end);
        return List.copyOf(newestFirst);
    }
}
