package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.journal.PendingDelivery;
import dev.millrace.broker.internal.journal.QueuePage;
import dev.millrace.broker.internal.journal.StateChange.Queued;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The deliveries that wait for a session or a shared group, in order of arrival. At most the two ends are in the heap:
 * the middle is written to the log in pages, and each page is read back when its turn comes.
 */
public final class MessageQueue implements LogReferrer {
    static final int PAGE_MESSAGES = 128;

    /** Keeps the work of copying one page forward short, whatever the size of its messages. */
    private static final int PAGE_BYTES = 1 << 20;

    private static final int FEW = 16;

    private static final Comparator<PendingDelivery> BY_ARRIVAL = Comparator.comparingLong(PendingDelivery::id);

    private final long key;
    private final String owner;
    private final QueueSpace space;

    /** Sorted, because a group's members hand deliveries back in any order. */
    private PriorityQueue<PendingDelivery> head = new PriorityQueue<>(1, BY_ARRIVAL);

    private ArrayDeque<QueuePage> pages = new ArrayDeque<>(0);
    private ArrayDeque<PendingDelivery> tail = new ArrayDeque<>(0);

    private long tailBytes;
    private long size;
    private long bytes;
    private long dropped;
    /** It has held more than a few since it was last empty. */
    private boolean spacious;

    MessageQueue(long key, String owner, QueueSpace space) {
        this.key = key;
        this.owner = owner;
        this.space = space;
    }

    public long key() {
        return key;
    }

    /** The client id or shared filter, for the operator. */
    public String owner() {
        return owner;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    public long size() {
        return size;
    }

    public long bytes() {
        return bytes;
    }

    /** How many went because the queue was full, in this run. */
    public long dropped() {
        return dropped;
    }

    /** How many pages it has, with the one that is being taken from. */
    long pages() {
        return pages.size() + (head.isEmpty() ? 0L : 1L);
    }

    int unpaged() {
        return head.size() + tail.size();
    }

    /** The oldest delivery. */
    public @Nullable PendingDelivery peek() {
        while (head.isEmpty() && !pages.isEmpty()) {
            space.pageIfCrowded();
            List<PendingDelivery> loaded = load(pages.element());
            pages.remove();
            space.pages--;
            head.addAll(loaded);
            space.unpaged += loaded.size();
        }
        return head.isEmpty() ? tail.peek() : head.peek();
    }

    void add(PendingDelivery delivery) {
        if (tail.size() >= PAGE_MESSAGES || tailBytes >= PAGE_BYTES) {
            pageTail();
        }
        append(delivery);
        while (size > 1 && (size > space.maxMessages || bytes > space.maxBytes)) {
            dropOldest();
        }
        space.pageIfCrowded();
    }

    /** Leaves no delivery in the heap, nor the room that they took. */
    void pageAll() {
        if (!tail.isEmpty()) {
            pageTail();
        }
        if (!head.isEmpty()) {
            pages.addFirst(space.journal.store(head.stream().sorted(BY_ARRIVAL).toList()));
            space.pages++;
            space.unpaged -= head.size();
            head = new PriorityQueue<>(1, BY_ARRIVAL);
        }
    }

    /** Short pages before it are joined with it, unless they are so much longer that copying them would not pay. */
    private void pageTail() {
        List<PendingDelivery> deliveries = new ArrayList<>(tail);
        long joinedBytes = tailBytes;
        int joined = 0;
        for (Iterator<QueuePage> earlier = pages.descendingIterator(); earlier.hasNext(); joined++) {
            QueuePage page = earlier.next();
            joinedBytes += page.bytes();
            if (page.count() > 2 * deliveries.size()
                    || page.count() + deliveries.size() > PAGE_MESSAGES
                    || joinedBytes > PAGE_BYTES) {
                break;
            }
            List<PendingDelivery> listed = space.journal.read(page);
            if (listed.size() < page.count()) {
                break; // The damage is counted when the page's turn comes.
            }
            deliveries.addAll(0, listed);
        }
        for (int i = 0; i < joined; i++) {
            pages.removeLast();
        }
        pages.add(space.journal.store(deliveries));
        space.pages += 1 - joined;
        space.unpaged -= tail.size();
        tail = new ArrayDeque<>(0);
        tailBytes = 0;
    }

    /** Takes back a delivery that left this queue and was not acknowledged. */
    void putBack(PendingDelivery delivery) {
        peek(); // The first page may hold others that were handed back, some of them older.
        head.add(delivery);
        space.unpaged++;
        grow(1, delivery.message().size());
    }

    void removeThrough(long messageId) {
        for (PendingDelivery oldest = peek(); oldest != null && oldest.id() <= messageId; oldest = peek()) {
            remove(oldest);
        }
    }

    /** Returns the id of the message dropped, or -1. */
    long dropOldest() {
        PendingDelivery oldest = peek();
        if (oldest == null) {
            return -1;
        }
        remove(oldest);
        dropped++;
        space.drops.count(Drop.QUEUE_FULL, 1, owner);
        return oldest.id();
    }

    void clear() {
        space.unpaged -= unpaged();
        space.pages -= pages.size();
        head.clear();
        pages.clear();
        tail.clear();
        tailBytes = 0;
        grow(-size, -bytes);
    }

    Queued describe() {
        return new Queued(key, List.copyOf(head), List.copyOf(pages), List.copyOf(tail));
    }

    void restore(Queued contents) {
        clear();
        contents.head().forEach(this::putBack);
        for (QueuePage page : contents.pages()) {
            pages.add(page);
            grow(page.count(), page.bytes());
        }
        space.pages += pages.size();
        contents.tail().forEach(this::append);
        space.pageIfCrowded();
    }

    @Override
    public long oldestNeeded() {
        long oldest = Long.MAX_VALUE;
        for (QueuePage page : pages) {
            oldest = Math.min(oldest, page.oldest());
        }
        return Math.min(oldest, Math.min(oldestOf(head), oldestOf(tail)));
    }

    @Override
    public boolean moveOut(MessageCopier mover) {
        // Built aside, so that a read that fails leaves the queue as it was.
        List<QueuePage> moved = pages.stream().map(page -> moved(page, mover)).toList();
        pages.clear();
        pages.addAll(moved);
        return mover.moveAll(head, PendingDelivery::message)
                && mover.moveAll(tail, PendingDelivery::message)
                && !mover.exhausted();
    }

    private QueuePage moved(QueuePage page, MessageCopier mover) {
        if (!mover.mustMove(page.oldest()) || mover.exhausted()) {
            return page;
        }
        List<PendingDelivery> deliveries = load(page);
        deliveries.forEach(delivery -> mover.move(delivery.message()));
        return space.journal.store(deliveries);
    }

    private static long oldestOf(Iterable<PendingDelivery> deliveries) {
        long oldest = Long.MAX_VALUE;
        for (PendingDelivery delivery : deliveries) {
            oldest = Math.min(oldest, delivery.message().location());
        }
        return oldest;
    }

    private List<PendingDelivery> load(QueuePage page) {
        List<PendingDelivery> deliveries = space.journal.read(page);
        if (deliveries.size() < page.count()) {
            space.drops.count(Drop.DAMAGED, page.count(), owner);
            grow(-page.count(), -page.bytes());
        }
        return deliveries;
    }

    private void append(PendingDelivery delivery) {
        tail.add(delivery);
        space.unpaged++;
        tailBytes += delivery.message().size();
        grow(1, delivery.message().size());
    }

    private void remove(PendingDelivery oldest) {
        if (head.poll() == null) {
            tail.remove();
            tailBytes -= oldest.message().size();
        }
        space.unpaged--;
        grow(-1, -oldest.message().size());
        if (size == 0 && spacious) {
            // A collection keeps the room that it once needed, and there may be very many queues.
            head = new PriorityQueue<>(1, BY_ARRIVAL);
            pages = new ArrayDeque<>(0);
            tail = new ArrayDeque<>(0);
            spacious = false;
        }
    }

    private void grow(long messages, long messageBytes) {
        size += messages;
        spacious |= size > FEW;
        bytes += messageBytes;
        space.messages += messages;
        space.bytes += messageBytes;
    }
}
