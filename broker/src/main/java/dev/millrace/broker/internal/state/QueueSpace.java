package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.journal.BrokerJournal;
import dev.millrace.broker.internal.journal.StateChange.Dequeued;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.ToLongFunction;

/**
 * What all queues share: the log that holds them, their limits, and their sums. It keeps their part of the heap within
 * bounds, first by having deliveries put in pages, which loses none, and then by having the largest queues give way.
 */
final class QueueSpace {
    /** The pages of 100 million deliveries, which a small heap can just hold. */
    private static final long MOST_PAGES_INHERITED = 100_000_000 / MessageQueue.PAGE_MESSAGES;

    final BrokerJournal journal;
    final Drops drops;
    final long maxMessages;
    final long maxBytes;

    long messages;
    long bytes;
    long pages;
    /** The deliveries that are objects in the heap. */
    long unpaged;

    private final Map<Long, MessageQueue> queues;
    private final long maxUnpaged;
    private long maxPages;
    /** Whose turn it is to be paged. */
    private final Queue<MessageQueue> toPage = new ArrayDeque<>();

    QueueSpace(
            Map<Long, MessageQueue> queues, BrokerJournal journal, Drops drops, long maxMessages, HeapShares memory) {
        this.queues = queues;
        this.journal = journal;
        this.drops = drops;
        this.maxMessages = maxMessages;
        this.maxBytes = journal.log().settings().maxSize() / 2;
        this.maxUnpaged = memory.unpagedDeliveries();
        this.maxPages = memory.queuePages();
    }

    /** A start with a smaller heap drops nothing that it could load, though the queues can then grow no further. */
    void keepRecovered() {
        maxPages = Math.max(maxPages, Math.min(pages, MOST_PAGES_INHERITED));
    }

    /** Has queues put their deliveries in pages, in turn, until few enough are left in the heap. */
    void pageIfCrowded() {
        while (unpaged > maxUnpaged) {
            if (toPage.isEmpty()) {
                long average = unpaged / queues.size();
                queues.values().stream()
                        .filter(queue -> queue.unpaged() >= average)
                        .forEach(toPage::add);
            }
            toPage.remove().pageAll();
        }
    }

    /** A replay does not call this: it finds the records of what was dropped. */
    void trimIfFull() {
        if (pages > maxPages) {
            // Some more than needed, because finding the largest takes a look at all.
            trimLargest(MessageQueue::pages, pages - maxPages + Math.min(maxPages / 256, 2048));
        }
    }

    /**
     * Drops the oldest deliveries of the largest queues, until all together are smaller by the excess. They are cut to
     * one level, so a queue below that level loses nothing.
     */
    void trimLargest(ToLongFunction<MessageQueue> measure, long excess) {
        List<MessageQueue> largestFirst = new ArrayList<>(queues.values());
        largestFirst.sort(Comparator.comparingLong(measure).reversed());
        long level = 0;
        long sum = 0;
        for (int count = 1; count <= largestFirst.size(); count++) {
            sum += measure.applyAsLong(largestFirst.get(count - 1));
            level = Math.max(0, (sum - excess) / count);
            if (count < largestFirst.size() && level >= measure.applyAsLong(largestFirst.get(count))) {
                break;
            }
        }
        long left = excess;
        for (MessageQueue queue : largestFirst) {
            long before = measure.applyAsLong(queue);
            if (left <= 0 || before <= level) {
                return;
            }
            long last = -1;
            while (measure.applyAsLong(queue) > level && !queue.isEmpty()) {
                last = Math.max(last, queue.dropOldest());
            }
            if (last >= 0) {
                journal.append(new Dequeued(queue.key(), last));
            }
            left -= before - measure.applyAsLong(queue);
        }
    }
}
