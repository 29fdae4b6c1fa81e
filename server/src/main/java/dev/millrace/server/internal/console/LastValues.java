package dev.millrace.server.internal.console;

import dev.millrace.broker.internal.journal.ApplicationMessage;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The last value of each topic. The broker's thread does one lookup and one copy here; readers do all the rest. */
final class LastValues {
    /** About what the heap holds for a topic, beside its name and its buffer. */
    private static final int OVERHEAD_BYTES = 160;

    private final Map<String, LastValue> byTopic = new ConcurrentHashMap<>();

    /** Holds each topic at most once. */
    private final Queue<LastValue> changed = new ConcurrentLinkedQueue<>();

    private final long maxBytes;
    private final AtomicLong bytes = new AtomicLong();
    private final IntPredicate grow = this::grow;
    private volatile boolean full;

    LastValues(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    void arrived(ApplicationMessage message) {
        put(message, true);
    }

    /** For a message from before the watch began. */
    void recalled(ApplicationMessage message) {
        put(message, false);
    }

    private void put(ApplicationMessage message, boolean live) {
        String topic = message.topic().name();
        LastValue value = byTopic.get(topic);
        if (value == null) {
            if (full || !take(OVERHEAD_BYTES + LastValue.FIRST_BYTES + 2L * topic.length(), maxBytes)) {
                noteFull();
                return;
            }
            value = byTopic.computeIfAbsent(topic, LastValue::new);
        }
        if (value.set(message, live, grow)) {
            changed.add(value);
        }
    }

    private void noteFull() {
        if (!full) {
            full = true;
        }
    }

    /** Large payloads get half of the room at most, so that they cannot crowd topics out. */
    private boolean grow(int more) {
        return take(more, maxBytes / 2);
    }

    private boolean take(long more, long limit) {
        return bytes.get() + more <= limit && bytes.addAndGet(more) > 0;
    }

    /** Whether a topic has been left out. */
    boolean full() {
        return full;
    }

    @Nullable
    LastValue get(String topic) {
        return byTopic.get(topic);
    }

    Optional<LastValue> newest(Predicate<String> topics) {
        return byTopic.values().stream()
                .filter(value -> topics.test(value.topic()))
                .max(Comparator.comparingLong(LastValue::time));
    }

    /** Ends even if topics change again as fast as they are taken. */
    void takeChanged(Consumer<LastValue> reader) {
        for (int left = byTopic.size(); left > 0; left--) {
            LastValue value = changed.poll();
            if (value == null) {
                return;
            }
            reader.accept(value);
        }
    }
}
