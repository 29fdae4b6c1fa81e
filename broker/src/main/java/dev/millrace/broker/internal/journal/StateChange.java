package dev.millrace.broker.internal.journal;

import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.Packet.Will;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Event;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One record of the log. The broker's state is what these leave behind when applied in order, whether as they happen,
 * from a snapshot, or from the log after it.
 *
 * <p>Sessions and shared groups are named by keys from one sequence, and each has a queue under the same key. Times are
 * milliseconds since the epoch.
 */
public sealed interface StateChange {
    /** The key of no session and no queue. */
    long NOBODY = 0;

    /** The time that never comes. */
    long NEVER = Long.MAX_VALUE;

    /** Opens every run and every snapshot, and carries the format's version. */
    record Started(UUID brokerId) implements StateChange {}

    /**
     * A message, with all that follows from it, so that a crash keeps the whole or nothing.
     *
     * @param retained it replaces its topic's retained message, or with no payload clears it
     * @param session the publisher, if its state changes too; else {@link #NOBODY}
     * @param packetId of the QoS 2 exchange that the message opens; 0 when it is the session's will
     */
    record Published(ApplicationMessage message, boolean retained, long session, int packetId, List<Target> targets)
            implements StateChange {}

    /** A queue that takes a message, and how it will be delivered. */
    record Target(long queue, int qos, boolean retain, int[] subscriptionIds) {}

    /** A lifecycle event; {@code details} is a JSON object. */
    record Occurred(
            long time,
            Event.Type type,
            Client client,
            @Nullable String sessionId,
            @Nullable String address,
            String details)
            implements StateChange {
        public Event toEvent(String id, @Nullable EntryPosition position, String node) {
            return new Event(id, time, node, client, type, sessionId, address, details, position);
        }
    }

    /** A client took up a session, which this creates if it is new. */
    record Connected(
            long session,
            UUID id,
            String clientId,
            String principal,
            EncodedClient sender,
            String address,
            long expirySeconds,
            @Nullable Will will)
            implements StateChange {}

    /** The session has no client. A {@code willAt} of {@link #NEVER} discards the will. */
    record Disconnected(long session, long expiresAt, long willAt) implements StateChange {}

    record Ended(long session) implements StateChange {}

    /**
     * A subscription is made or replaced.
     *
     * @param group the key of a shared subscription's group, else {@link #NOBODY}
     * @param retained which retained messages it is owed, if any
     */
    record Subscribed(
            long session,
            Request request,
            long group,
            @Nullable RetainedScan retained) implements StateChange {}

    /**
     * How far a subscription has come through the retained messages.
     *
     * @param before messages from this offset on came after the subscription, so they reach it live
     * @param after the last topic dealt with; empty at first
     */
    record RetainedScan(long before, String after) {}

    record Unsubscribed(long session, Filter filter) implements StateChange {}

    /** A delivery left a queue, the session's own or a group's, and awaits its acknowledgement. */
    record Sent(long session, int packetId, long queue, PendingDelivery delivery) implements StateChange {}

    /** Like {@link Sent}, for the retained message of a topic. */
    record SentRetained(long session, int packetId, Filter filter, String topic, PendingDelivery delivery)
            implements StateChange {}

    /** A subscription has had all its retained messages. */
    record RetainedDone(long session, Filter filter) implements StateChange {}

    /** Deliveries up to a message left a queue with nothing to wait for: they were QoS 0, or were given up. */
    record Dequeued(long queue, long messageId) implements StateChange {}

    /** A QoS 1 or 2 exchange took a step. */
    record Exchanged(long session, int packetId, Step step) implements StateChange {}

    /** Stored by position, so new ones go last. */
    enum Step {
        /** The client has our QoS 2 message, and is owed PUBREL. */
        RECEIVED,
        /** The client is done with our message. */
        COMPLETED,
        /** We have the client's QoS 2 message, and await PUBREL. Only in snapshots: live, {@link Published} says it. */
        HELD,
        /** The client released its QoS 2 message. */
        RELEASED
    }

    /** In snapshots: all of a queue, oldest first. */
    record Queued(long queue, List<PendingDelivery> head, List<QueuePage> pages, List<PendingDelivery> tail)
            implements StateChange {}

    /** A retained message is erased. Unlike an empty one in its place, this tells no subscriber and makes no row. */
    record Unretained(String topic) implements StateChange {}

    /** In snapshots: one retained message. */
    record Retained(String topic, Locator message, long expiresAt) implements StateChange {}

    /** An old message, written again so that its segment can go. It changes nothing until a snapshot points to it. */
    record Copied(ApplicationMessage message) implements StateChange {}

    /** The deliveries of a {@link QueuePage}. Like a copy, it is only ever pointed to. */
    record Paged(List<PendingDelivery> deliveries) implements StateChange {}
}
