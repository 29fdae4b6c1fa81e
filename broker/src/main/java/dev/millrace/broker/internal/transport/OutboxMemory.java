package dev.millrace.broker.internal.transport;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.PublishEncoder;
import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.state.HeapShares;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory of what sockets have yet to take. Small packets share one budget, past which each outbox takes
 * little at a time. A large message is held once for all its subscribers, outside the heap, and past its lane's budget
 * the next waits in its queue. Medium ones have their own lane, so that they never wait behind huge ones.
 */
final class OutboxMemory {
    private static final int MEDIUM_BYTES = 1 << 20;

    private final long smallBudget;
    private final Lane medium;
    private final Lane huge;
    private long smallBytes;

    /** By message id. */
    private final Map<Long, Body> stored = new HashMap<>();
    /** A message that skips the queues has no id, but reaches all its subscribers before the next comes. */
    private WeakReference<Content> live = new WeakReference<>(null);

    private @Nullable Body liveBody;

    OutboxMemory(HeapShares shares) {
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

    /** The lane whose room a stored message needs, or null if it needs none. */
    @Nullable
    Lane laneFor(Locator message) {
        return message.size() <= PublishEncoder.MAX_INLINE_BYTES || stored.containsKey(message.id())
                ? null
                : lane(message.size());
    }

    boolean hasRoomFor(Content content) {
        return content.size() <= PublishEncoder.MAX_INLINE_BYTES
                || heldLive(content) != null
                || lane(content.size()).admits(null);
    }

    /** Holds a message's body until it is released. */
    Body hold(Content content, @Nullable Locator place, ByteBufAllocator allocator) {
        Body body = place == null ? heldLive(content) : stored.get(place.id());
        if (body == null) {
            ByteBuf bytes = allocator.ioBuffer(content.size(), content.size());
            bytes.writeBytes(content.properties()).writeBytes(content.payload());
            body = new Body(bytes, lane(place == null ? content.size() : place.size()), place);
            if (place == null) {
                live = new WeakReference<>(content);
                liveBody = body;
            } else {
                stored.put(place.id(), body);
            }
        }
        body.holders++;
        return body;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable Body heldLive(Content content) {
        return live.get() == content && liveBody != null && liveBody.holders > 0 ? liveBody : null;
    }

    private Lane lane(int size) {
        return size > MEDIUM_BYTES ? huge : medium;
    }

    /** See {@link Content#body}. */
    final class Body {
        final Lane lane;
        private final ByteBuf bytes;
        private final @Nullable Locator place;
        private int holders;

        private Body(ByteBuf bytes, Lane lane, @Nullable Locator place) {
            this.bytes = bytes;
            this.lane = lane;
            this.place = place;
            lane.total += bytes.readableBytes();
        }

        /** A view of its last bytes, which the caller releases. */
        ByteBuf end(int length) {
            return bytes.retainedSlice(bytes.writerIndex() - length, length);
        }

        void release() {
            if (--holders == 0) {
                lane.total -= bytes.readableBytes();
                bytes.release();
                if (place != null) {
                    stored.remove(place.id());
                }
                lane.wakeFirst();
            }
        }
    }

    /** Outboxes get room in the order in which they asked. The last to get it may go past the budget. */
    static final class Lane {
        private final long budget;
        private final Set<Outbox> line = new LinkedHashSet<>();
        private long total;

        private Lane(long budget) {
            this.budget = budget;
        }

        boolean admits(@Nullable Outbox outbox) {
            return total < budget && (line.isEmpty() || line.iterator().next().equals(outbox));
        }

        boolean isWaitedFor() {
            return !line.isEmpty() && total >= budget;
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
