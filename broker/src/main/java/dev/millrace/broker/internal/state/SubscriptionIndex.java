package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.journal.StateChange.Subscribed;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Every session's subscriptions, the groups that share some, and the tree that finds them by topic. */
public final class SubscriptionIndex {
    private final SubscriptionTree<FilterTarget> tree = new SubscriptionTree<>();
    private final Map<Filter, SharedGroup> groups = new HashMap<>();
    private final Map<Long, MessageQueue> queues;
    private final QueueSpace space;
    private int count;

    SubscriptionIndex(Map<Long, MessageQueue> queues, QueueSpace space) {
        this.queues = queues;
        this.space = space;
    }

    public SubscriptionTree<FilterTarget> tree() {
        return tree;
    }

    public @Nullable SharedGroup group(Filter filter) {
        return groups.get(filter);
    }

    public int count() {
        return count;
    }

    Collection<SharedGroup> groups() {
        return groups.values();
    }

    /** Replaces one with the same filter, with no gap in the flow of messages [MQTT-3.8.4-3] [MQTT-3.8.4-4]. */
    void add(MqttSession session, Subscribed change) {
        Filter filter = change.request().filter();
        SharedGroup group =
                filter.shareName() == null ? null : groups.computeIfAbsent(filter, f -> found(f, change.group()));
        SessionSubscription subscription = new SessionSubscription(session, change.request(), group);
        if (group == null) {
            tree.add(filter.topics(), subscription);
        } else {
            group.add(subscription);
            session.memberships.add(subscription);
        }
        count++;
        session.subscriptionBytes += SessionMemory.costOf(filter);
        unlink(session.subscriptions.put(filter, subscription));
        if (change.retained() != null) {
            session.retainedScans.put(filter, change.retained());
        }
    }

    void remove(MqttSession session, Filter filter) {
        session.retainedScans.remove(filter);
        unlink(session.subscriptions.remove(filter));
    }

    private SharedGroup found(Filter filter, long key) {
        SharedGroup group = new SharedGroup(new MessageQueue(key, filter.toString(), space));
        queues.put(key, group.queue());
        tree.add(filter.topics(), group);
        return group;
    }

    private void unlink(@Nullable SessionSubscription subscription) {
        if (subscription == null) {
            return;
        }
        count--;
        Filter filter = subscription.request().filter();
        subscription.session().subscriptionBytes -= SessionMemory.costOf(filter);
        SharedGroup group = subscription.group();
        if (group == null) {
            tree.remove(filter.topics(), subscription);
            return;
        }
        subscription.session().memberships.remove(subscription);
        group.remove(subscription);
        if (group.isEmpty()) {
            groups.remove(filter);
            tree.remove(filter.topics(), group);
            queues.remove(group.queue().key());
            group.queue().clear();
        }
    }
}
