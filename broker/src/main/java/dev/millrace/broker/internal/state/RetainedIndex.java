package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.journal.StateChange.Retained;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which message each topic retains. Topics are sorted, so a subscription's place among them is just a topic. */
public final class RetainedIndex implements LogReferrer {
    /** Charged to each topic beside its message, so that the limit on bytes bounds their number too. */
    private static final int BYTES_PER_TOPIC = 128;
    /** A longer block is halved. Each lookup reads through one, and each change copies one. */
    private static final int BLOCK_BYTES = 768;
    /** The map's entry, its key and the array's header. */
    private static final int HEAP_PER_BLOCK = 104;
    /** About what a new entry takes beside its topic. */
    private static final int HEAP_PER_TOPIC = 12;
    /** About what a snapshot's record takes beside its topic. */
    private static final int SNAPSHOT_BYTES_PER_TOPIC = 20;

    /** {@link RetainedBlock}s, each under the least text that belongs in it. The first is under the empty one. */
    private final NavigableMap<String, byte[]> blocks = new TreeMap<>(Map.of("", RetainedBlock.EMPTY));

    private final RetainedReserve reserve = new RetainedReserve();
    private final long maxBytes;
    private final long maxHeapBytes;
    private int size;
    private long bytes;
    private long heapBytes;
    /** What entries have grown by because their messages were copied, which no publisher has caused. */
    private long movedBytes;

    private long snapshotBytes;
    private String movedThrough = "";

    /** The limits are for {@link #hasRoom}. What is stored is loaded whatever they are. */
    RetainedIndex(long maxBytes, long maxHeapBytes) {
        this.maxBytes = maxBytes;
        this.maxHeapBytes = maxHeapBytes;
    }

    public int size() {
        return size;
    }

    public long bytes() {
        return bytes;
    }

    long snapshotBytes() {
        return snapshotBytes;
    }

    /** A message no larger than the one that it replaces always fits, so that no topic goes stale at the limit. */
    public boolean hasRoom(EncodedClient publisher, String topic, int messageSize) {
        long cost = (long) messageSize + BYTES_PER_TOPIC;
        if (fits(publisher, cost, topic.length() + HEAP_PER_TOPIC)) {
            return true;
        }
        Retained replaced = get(topic);
        return replaced != null && (cost <= cost(replaced) || fits(publisher, cost - cost(replaced), 0));
    }

    private boolean fits(EncodedClient publisher, long moreBytes, long moreHeap) {
        return bytes + moreBytes <= maxBytes
                && (moreHeap == 0 || heapBytes - movedBytes < maxHeapBytes)
                && reserve.allows(publisher, fullness(0, 0), fullness(moreBytes, moreHeap));
    }

    /** The part of the nearer limit that would be used with this much more. */
    private double fullness(long moreBytes, long moreHeap) {
        return Math.max(
                (double) (bytes + moreBytes) / maxBytes, (double) (heapBytes - movedBytes + moreHeap) / maxHeapBytes);
    }

    public @Nullable Retained get(String topic) {
        Retained found = ceiling(topic);
        return found != null && found.topic().equals(topic) ? found : null;
    }

    /** The first retained message, of a topic after the given one, that the filter matches. */
    public @Nullable Retained next(TopicFilter filter, String after) {
        Retained entry = ceiling(after + '\0');
        while (entry != null && !filter.matches(entry.topic())) {
            String candidate = nextCandidate(filter.levels(), entry.topic());
            entry = candidate == null ? null : ceiling(candidate);
        }
        return entry;
    }

    private @Nullable Retained ceiling(String topic) {
        Retained found = new RetainedBlock(blockOf(topic).getValue()).seek(topic);
        Map.Entry<String, byte[]> following = found == null ? blocks.higherEntry(topic) : null;
        return following == null ? found : new RetainedBlock(following.getValue()).seek(topic);
    }

    private Map.Entry<String, byte[]> blockOf(String topic) {
        return Objects.requireNonNull(blocks.floorEntry(topic));
    }

    /**
     * Skips as far as the first level that differs allows. Else each device that subscribes to its own topic would
     * look at everyone's.
     */
    private static @Nullable String nextCandidate(List<String> filter, String topic) {
        List<String> levels = TopicFilter.levelsOf(topic);
        StringBuilder parent = new StringBuilder();
        for (int i = 0; i < levels.size(); i++) {
            if (i == filter.size()) {
                return pastChildren(parent);
            }
            String wanted = filter.get(i);
            boolean wildcard = wanted.equals(TopicFilter.ONE_LEVEL) || wanted.equals(TopicFilter.ANY_LEVELS);
            if (wildcard && i == 0 && topic.startsWith("$")) {
                return String.valueOf((char) ('$' + 1));
            }
            if (!wildcard && !wanted.equals(levels.get(i))) {
                String itself = parent + wanted;
                String children = itself + '/';
                return topic.compareTo(itself) < 0
                        ? itself
                        : topic.compareTo(children) < 0 ? children : pastChildren(parent);
            }
            parent.append(levels.get(i)).append('/');
        }
        return topic + '\0';
    }

    /** The least text above all that start with {@code parent}, which ends in a slash or is the empty root. */
    private static @Nullable String pastChildren(StringBuilder parent) {
        return parent.isEmpty() ? null : parent.substring(0, parent.length() - 1) + (char) ('/' + 1);
    }

    /** Gives a topic this message, or with null none, on a publisher's account. */
    void publish(EncodedClient publisher, String topic, @Nullable Retained message) {
        double before = fullness(0, 0);
        set(topic, message);
        reserve.charge(publisher, before, fullness(0, 0));
    }

    void put(Retained message) {
        set(message.topic(), message);
    }

    private void set(String topic, @Nullable Retained message) {
        Map.Entry<String, byte[]> block = blockOf(topic);
        RetainedBlock.Edit edit = RetainedBlock.edit(block.getValue(), topic, message);
        count(edit.replaced(), -1);
        count(message, 1);
        List<Retained> entries = edit.bytes().length > BLOCK_BYTES ? RetainedBlock.unpack(edit.bytes()) : List.of();
        if (entries.size() < 4) {
            store(block.getKey(), edit.bytes());
            return;
        }
        int half = entries.size() / 2;
        String first = entries.get(half).topic();
        int shared = RetainedBlock.sharedLength(entries.get(half - 1).topic(), first);
        store(block.getKey(), RetainedBlock.pack(entries.subList(0, half)));
        store(first.substring(0, shared + 1), RetainedBlock.pack(entries.subList(half, entries.size())));
    }

    private void store(String key, byte[] block) {
        byte[] before = block.length == 0 && !key.isEmpty() ? blocks.remove(key) : blocks.put(key, block);
        heapBytes += heapOf(key, block) - heapOf(key, before);
    }

    private static long heapOf(String key, byte @Nullable [] block) {
        return block == null || block.length == 0 ? 0 : HEAP_PER_BLOCK + (long) key.length() + block.length;
    }

    private void count(@Nullable Retained message, int sign) {
        if (message != null) {
            size += sign;
            bytes += sign * cost(message);
            movedBytes += (long) sign * RetainedBlock.growthByMoving(message.message());
            snapshotBytes += (long) sign * (message.topic().length() + SNAPSHOT_BYTES_PER_TOPIC);
        }
    }

    private static long cost(Retained message) {
        return (long) message.message().size() + BYTES_PER_TOPIC;
    }

    /**
     * Needs no record: a replay that brings one back finds it just as expired.
     *
     * @param publisherOf is asked only while the reserve is in use, to give a publisher back what it took
     */
    void removeExpired(long now, Function<Locator, EncodedClient> publisherOf) {
        for (String key : List.copyOf(blocks.keySet())) {
            RetainedBlock block = new RetainedBlock(blocks.getOrDefault(key, RetainedBlock.EMPTY));
            while (block.next()) {
                if (block.expiresAt() < now) {
                    Retained expired = block.entry();
                    publish(
                            reserve.isInUse() ? publisherOf.apply(expired.message()) : EncodedClient.UNKNOWN,
                            expired.topic(),
                            null);
                }
            }
        }
    }

    /** All entries as they are now, for any thread to read later. */
    Iterator<Retained> freeze() {
        Queue<byte[]> left = new ArrayDeque<>(blocks.values());
        return new Iterator<>() {
            private Iterator<Retained> entries = Collections.emptyIterator();

            @Override
            public boolean hasNext() {
                while (!entries.hasNext() && !left.isEmpty()) {
                    entries = RetainedBlock.unpack(left.remove()).iterator();
                }
                return entries.hasNext();
            }

            @Override
            public Retained next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return entries.next();
            }
        };
    }

    @Override
    public long oldestNeeded() {
        long oldest = Long.MAX_VALUE;
        for (byte[] packed : blocks.values()) {
            for (RetainedBlock block = new RetainedBlock(packed); block.next(); ) {
                oldest = Math.min(oldest, block.location());
            }
        }
        return oldest;
    }

    @Override
    public boolean moveOut(MessageCopier mover) {
        for (Map.Entry<String, byte[]> next = blockOf(movedThrough);
                next != null;
                next = blocks.higherEntry(next.getKey())) {
            for (RetainedBlock block = new RetainedBlock(next.getValue()); block.next(); ) {
                if (mover.mustMove(block.location())) {
                    if (mover.exhausted()) {
                        return false;
                    }
                    Retained retained = block.entry();
                    mover.move(retained.message());
                    put(retained);
                    movedThrough = retained.topic();
                }
            }
        }
        movedThrough = "";
        return true;
    }
}
