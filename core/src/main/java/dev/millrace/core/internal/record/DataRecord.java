package dev.millrace.core.internal.record;

import dev.millrace.core.internal.message.Entry;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thing for a destination to store or to refuse. Within a batch, records are told apart by their identity. */
public interface DataRecord {
    /** The index of a record that stands for all of its entry. */
    int WHOLE = -1;

    Entry entry();

    /** Its place among the records that its entry was split into, from 0; or {@link #WHOLE}. */
    int index();

    /** Its own time, or else when its entry arrived. */
    Instant time();

    /**
     * Its values: those of a message's payload, or of an event's details. Each call gives a new view, which keeps what it
     * has decoded, so that a batch never holds the decoded form of more than the record in hand.
     */
    Payload payload();

    /** The element that {@code each} made it of. */
    default @Nullable Payload item() {
        return null;
    }

    /** An object of those of the integration's {@code columns} that have a value, in their order. */
    default @Nullable Payload columns() {
        return null;
    }

    /** What the record holds: its columns, or else its item, or else its payload. */
    default Payload content() {
        return payload();
    }

    /** Its content as JSON, or null if that is its entry's payload, which is then passed on as it came. */
    default byte @Nullable [] json() {
        return null;
    }

    /** The values of the integration's {@code key}, in its order. */
    default List<@Nullable Object> key() {
        return List.of();
    }

    /**
     * Why it could not be shaped. Such a record still goes to the sink, so that it is refused in the transaction that
     * passes it. Asking for its payload, its content or its JSON throws {@code BadEntryException} with this reason.
     */
    default @Nullable String fault() {
        return null;
    }

    /** Whether {@code on_change} has left it out. Only a sink that keeps {@code latest} or {@code rollups} is given such a record. */
    default boolean isUnchanged() {
        return false;
    }

    /** The bytes of heap that it holds beside its entry, with those that its row will take. */
    default long heap() {
        return 0;
    }

    /** Unique, and the same on every retry and replay. */
    default String id() {
        return id(entry(), index());
    }

    static String id(Entry entry, int index) {
        return index == WHOLE ? entry.id() : entry.id() + "." + index;
    }
}
