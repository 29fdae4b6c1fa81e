package dev.millrace.broker.internal.transport;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.transport.OutboxMemory.Body;
import dev.millrace.broker.internal.transport.OutboxMemory.Lane;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.WriteBufferWaterMark;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * What one connection has yet to send, in order. This is where an acknowledgement waits for its sync: bytes written
 * after {@link #holdUntilSynced} stay here until the log has on disk all that was appended before.
 */
public final class Outbox {
    /** How much goes to the socket at a time. A turn that gathers more does not wait for its end. */
    private static final int WRITE_BYTES = 64 << 10;

    /** No message is added while this much waits, in the outbox or in the channel; it stays in its queue. */
    private static final int ROOM_BYTES = 128 << 10;

    /** Only replies can fill the outbox this far, so the client is sending without reading. */
    private static final int FLOODED_BYTES = 1 << 20;

    private static final int MIN_BUFFER_BYTES = 128;
    /** Takes the place of {@link #ROOM_BYTES} while all outboxes together are past their budget. */
    private static final int TIGHT_ROOM_BYTES = 2 << 10;

    private static final int MAX_MILLIS_HOLDING_OTHERS_UP = 10_000;

    private final ChannelHandlerContext context;
    private final FlushScheduler scheduler;
    private final TrafficCounters traffic;
    private final OutboxMemory memory;
    private final Runnable wake;
    private final Queue<Part> sealed = new ArrayDeque<>(2);
    private @Nullable ByteBuf open;
    private long openAfter;
    private int sizeHint = MIN_BUFFER_BYTES;
    private long sealedCost;
    private boolean writable = true;
    private ChannelFuture lastWrite;

    /** At most what the channel has been given and the socket has not taken. */
    private long unwritten;
    /** What {@link #memory} has been told. */
    private long charged;
    /** The large messages that are here or in the channel. */
    private final List<Body> bodies = new ArrayList<>();

    private @Nullable Lane waitingIn;
    private boolean stillWaiting;
    private int stalledMillis;

    /** @param after the log offset that must be synced first */
    private record Part(
            ByteBuf bytes, long after, int cost, @Nullable Body body) {}

    /** @param wake has {@link #flush} called when the turn ends */
    Outbox(
            ChannelHandlerContext context,
            FlushScheduler scheduler,
            TrafficCounters traffic,
            OutboxMemory memory,
            Runnable wake) {
        this.memory = memory;
        this.context = context;
        this.scheduler = scheduler;
        this.traffic = traffic;
        this.wake = wake;
        this.lastWrite = context.newSucceededFuture();
        context.channel().config().setWriteBufferWaterMark(new WriteBufferWaterMark(WRITE_BYTES, ROOM_BYTES));
    }

    /** Where to write one packet. */
    public ByteBuf buffer() {
        if (open != null && open.writerIndex() >= WRITE_BYTES) {
            flush();
        }
        if (open == null) {
            open = context.alloc().ioBuffer(memory.isTight() ? MIN_BUFFER_BYTES : sizeHint);
            wake.run();
        }
        charge();
        return open;
    }

    void wake() {
        wake.run();
    }

    /** Whether a message that skips the queues can be held until the socket has taken it. */
    public boolean hasMemoryFor(Content content) {
        return memory.hasRoomFor(content);
    }

    /** Whether a message may be read from the log for this outbox. If not, it is woken when its turn has come. */
    public boolean mayLoad(Locator message) {
        Lane lane = memory.laneFor(message);
        boolean may = lane == null || lane.admits(this);
        if (waitingIn != null && (may || !waitingIn.equals(lane))) {
            leaveLine();
        }
        if (lane != null && !may) {
            lane.join(this);
            waitingIn = lane;
            stillWaiting = true;
        }
        return may;
    }

    /** Gives up its place in a lane's line unless the pump asks for it again: the message may have gone elsewhere. */
    void refill(Runnable pump) {
        stillWaiting = false;
        pump.run();
        if (!stillWaiting) {
            leaveLine();
        }
    }

    private void leaveLine() {
        if (waitingIn != null) {
            waitingIn.leave(this);
            waitingIn = null;
        }
    }

    /**
     * Adds the last bytes of a large message's body, which all its subscribers share.
     *
     * @param place null for a message that skips the queues
     */
    public void attach(Content content, @Nullable Locator place, int length) {
        seal();
        Body body = memory.hold(content, place, context.alloc());
        bodies.add(body);
        add(body.end(length), Math.min(length, ROOM_BYTES), body);
    }

    /** Time has passed. Returns whether the client has long read nothing, and holds memory that others need. */
    boolean holdsOthersUp(int millis) {
        stalledMillis =
                writable && lastWrite.isDone() ? 0 : Math.min(stalledMillis + millis, MAX_MILLIS_HOLDING_OTHERS_UP);
        return stalledMillis == MAX_MILLIS_HOLDING_OTHERS_UP
                && ((memory.isTight() && charged >= TIGHT_ROOM_BYTES)
                        || bodies.stream().anyMatch(body -> body.lane.isWaitedFor()));
    }

    public void holdUntilSynced() {
        if (openAfter <= scheduler.synced()) {
            seal();
        }
        openAfter = scheduler.requestSync();
    }

    public boolean hasRoom() {
        return writable && sealedCost < ROOM_BYTES && (charged < TIGHT_ROOM_BYTES || !memory.isTight());
    }

    boolean isFlooded() {
        return sealedCost > (memory.isTight() ? 3 * ROOM_BYTES : FLOODED_BYTES);
    }

    boolean isEmpty() {
        return open == null && sealed.isEmpty();
    }

    /** Whether the next bytes wait for the log rather than for the socket, as of the last flush. */
    boolean awaitsSync() {
        return writable && !sealed.isEmpty();
    }

    /** Hands the socket all that may go, as far as it has room. */
    void flush() {
        seal();
        long synced = scheduler.synced();
        boolean unflushed = false;
        boolean wrote = false;
        writable = context.channel().isWritable();
        while (writable && !sealed.isEmpty() && sealed.element().after() <= synced) {
            writeNext();
            wrote = true;
            unflushed = context.channel().isWritable();
            if (!unflushed) {
                context.flush();
                writable = context.channel().isWritable();
            }
        }
        if (unflushed) {
            context.flush();
        }
        if (lastWrite.isDone()) {
            unwritten = 0;
        } else if (wrote) {
            lastWrite.addListener(written -> wake.run());
        }
        charge();
    }

    /** Closes the channel once the socket has taken what was flushed. */
    void closeWhenWritten() {
        lastWrite.addListener(ChannelFutureListener.CLOSE);
    }

    void discard() {
        seal();
        for (Part part : sealed) {
            part.bytes().release();
            release(part.body());
        }
        sealed.clear();
        sealedCost = 0;
        unwritten = 0;
        charge();
        leaveLine();
    }

    private void writeNext() {
        Part part = sealed.element();
        // TLS copies what it is given, and a client that does not read would leave it all in the channel.
        boolean whole = part.bytes().readableBytes() <= ROOM_BYTES;
        ByteBuf bytes = whole ? part.bytes() : part.bytes().readRetainedSlice(ROOM_BYTES);
        if (whole) {
            sealedCost -= sealed.remove().cost();
        }
        traffic.bytesSent += bytes.readableBytes();
        unwritten = Math.min(unwritten + bytes.capacity(), 2 * ROOM_BYTES);
        stalledMillis = 0;
        lastWrite = context.write(bytes);
        if (whole && part.body() != null) {
            lastWrite.addListener(written -> release(part.body()));
        }
    }

    private void release(@Nullable Body body) {
        if (body != null) {
            bodies.remove(body);
            body.release();
        }
    }

    private void charge() {
        long bytes = sealedCost + unwritten + (open == null ? 0 : open.capacity());
        memory.addSmall(bytes - charged);
        charged = bytes;
    }

    private void seal() {
        ByteBuf bytes = open;
        open = null;
        if (bytes != null && bytes.isReadable()) {
            sizeHint = Math.max(MIN_BUFFER_BYTES, Math.min(bytes.writerIndex() * 2, ROOM_BYTES));
            add(bytes, Math.min(bytes.capacity(), ROOM_BYTES), null);
        } else if (bytes != null) {
            bytes.release();
        }
    }

    private void add(ByteBuf bytes, int cost, @Nullable Body body) {
        sealed.add(new Part(bytes, openAfter, cost, body));
        sealedCost += cost;
    }
}
