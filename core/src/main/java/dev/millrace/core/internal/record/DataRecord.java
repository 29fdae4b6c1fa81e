package dev.millrace.core.internal.record;

import dev.millrace.core.internal.message.Entry;
import java.time.Instant;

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

    /** Unique, and the same on every retry and replay. */
    default String id() {
        return id(entry(), index());
    }

    static String id(Entry entry, int index) {
        return index == WHOLE ? entry.id() : entry.id() + "." + index;
    }
}
