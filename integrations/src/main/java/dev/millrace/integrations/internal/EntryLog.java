package dev.millrace.integrations.internal;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.EntryFeed;
import java.time.Instant;
import java.util.Set;
import java.util.function.Predicate;

/** The node's log. A position is text that a cursor can hold, and that any copy of the log can {@link #locate}. */
public interface EntryLog {
    /**
     * Where a position lies in this log.
     *
     * @param offset where it lies in the log that it comes from
     * @param shared the end of the last record that the two logs share, whether or not that is still kept
     * @param related false if they are not known to share any
     * @param knownFrom the position does not say who wrote the records below this
     */
    record Location(long offset, long shared, boolean related, long knownFrom) {}

    /** Holds the log from the position on. */
    EntryFeed open(String name, String position, Predicate<String> topics, Set<Event.Type> events);

    Location locate(String position);

    String positionOf(long offset);

    /** Of the first entry that arrived at that time or later. */
    String positionAt(Instant time);

    /** The offset of the oldest record that is kept. */
    long start();

    long end();

    /** Whether an operator has erased the entry since it was read. */
    default boolean isErased(Entry entry) {
        return false;
    }
}
