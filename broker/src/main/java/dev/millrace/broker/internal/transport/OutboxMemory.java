package dev.millrace.broker.internal.transport;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.PublishEncoder;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.BrokerJournal;
import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.state.HeapShares;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory of what sockets have yet to take. Small packets share one budget, past which each outbox takes
 * little at a time. A large message is held once for all its subscribers, outside the heap, and past its lane's budget
 * the next waits in its queue, until a slower subscriber has given its memory back. Medium ones have their own lane, so
 * that they never wait behind huge ones.
 */
final class OutboxMemory {
    private static final int MEDIUM_BYTES = 1 << 20;

    /** Subscribers that can give memory back do so well within this time. */
    private static final int MAX_MILLIS_BLOCKED = 2000;

    private final BrokerJournal journal;
    private final long smallBudget;
    private final Lane medium;
    private final Lane huge;
    private long smallBytes;

    /** By message id. */
    private final Map<Long, SharedBody> stored = new HashMap<>();
    /** A message that skips the queues has no id, but reaches all its subscribers before the next comes. */
    private WeakReference<Content> live = new WeakReference<>(null);

    private @Nullable SharedBody liveBody;

    OutboxMemory(HeapShares shares, BrokerJournal journal) {
        this.journal = journal;
        smallBudget = shares.outboxBytes();
        medium = new Lane(shares.outgoingMediumBytes());
        huge = new Lane(shares.outgoingHugeBytes());
    }

    void addSmall(long bytes) {
        smallBytes += bytes;
    }

    boolean isTight() {
        return smallBytes > smallBudget;
    }

    void tick(int millis) {
        medium.tick(millis);
        huge.tick(millis);
    }

    /** The lane whose room a stored message needs, or null if it needs none. */
    @Nullable
    Lane laneFor(Locator message) {
        if (message.size() <= PublishEncoder.MAX_INLINE_BYTES) {
            return null;
        }
        SharedBody held = stored.get(message.id());
        return held != null && held.isWhole() ? null : lane(message.size());
    }

    /** A message that skips the queues cannot be read again, so its memory cannot be given back, and never fills a lane. */
    boolean hasRoomFor(Content content) {
        if (content.size() <= PublishEncoder.MAX_INLINE_BYTES) {
            return true;
        }
        SharedBody held = heldLive(content);
        return (held != null && held.isWhole()) || lane(content.size()).hasSpare(content.size());
    }

    /** The body that others hold of a message, or else an empty one. */
    SharedBody bodyOf(Content content, @Nullable Locator place) {
        if (place != null) {
            return stored.computeIfAbsent(
                    place.id(), id -> new SharedBody(lane(place.size()), content.size(), () -> stored.remove(id)));
        }
        SharedBody body = heldLive(content);
        if (body == null) {
            body = new SharedBody(lane(content.size()), content.size(), () -> {});
            live = new WeakReference<>(content);
            liveBody = body;
        }
        return body;
    }

    /** Null if the log no longer has the message. */
    @Nullable
    Content read(Locator place) {
        ApplicationMessage message = journal.read(place);
        return message == null ? null : message.content();
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable SharedBody heldLive(Content content) {
        return live.get() == content ? liveBody : null;
    }

    private Lane lane(int size) {
        return size > MEDIUM_BYTES ? huge : medium;
    }

    /** Outboxes get room in the order in which they asked. The last to get it may go past the budget. */
    static final class Lane {
        private final long budget;
        private final Set<Outbox> line = new LinkedHashSet<>();
        private long total;
        private int blockedMillis;

        private Lane(long budget) {
            this.budget = budget;
        }

        boolean admits(Outbox outbox) {
            return total < budget && (line.isEmpty() || line.iterator().next().equals(outbox));
        }

        boolean isWaitedFor() {
            return !line.isEmpty() && total >= budget;
        }

        /** Whether others have waited for so long that no memory is going to be given back. */
        boolean isBlocked() {
            return blockedMillis >= MAX_MILLIS_BLOCKED;
        }

        void add(int bytes) {
            total += bytes;
        }

        void subtract(int bytes) {
            total -= bytes;
            if (total < budget) {
                blockedMillis = 0;
            }
            wakeFirst();
        }

        private boolean hasSpare(int bytes) {
            return line.isEmpty() && total + bytes < budget;
        }

        private void tick(int millis) {
            blockedMillis = isWaitedFor() ? Math.min(blockedMillis + millis, MAX_MILLIS_BLOCKED) : 0;
        }

        void join(Outbox outbox) {
            line.add(outbox);
        }

        void leave(Outbox outbox) {
            line.remove(outbox);
            wakeFirst();
        }

        private void wakeFirst() {
            if (total < budget && !line.isEmpty()) {
                line.iterator().next().wake();
            }
        }
    }
}
