package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.record.ShapeSettings;
import java.util.List;
import java.util.stream.Stream;

/** Where a table's messages come from, which decides the columns of our own that it has. */
public enum Origin {
    /** Our broker's log. */
    BROKER,
    /** Another system, read continuously. */
    SOURCE,
    /** Another system, read by {@code ingest}. */
    DRAIN,
    /** Any of these, for a {@link LatestTable}. */
    LATEST;

    /** Whether a message may come twice, and must then make no further rows. */
    boolean merges() {
        return this == SOURCE || this == DRAIN;
    }

    List<Stamp> stamps(ShapeSettings shape) {
        return Stream.of(Stamp.values()).filter(stamp -> has(stamp, shape)).toList();
    }

    private boolean has(Stamp stamp, ShapeSettings shape) {
        return switch (stamp) {
            case ID, TIME, TOPIC -> this != DRAIN;
            case RECORD_TIME -> shape.dates() || this == LATEST;
            case KEY -> this == LATEST;
            case INDEX -> this == BROKER || this == LATEST || (this == SOURCE && shape.splits());
            case FORWARDED_INDEX -> this == SOURCE && !shape.splits();
            case MQB_ID, MQB_SOURCE, MQB_INDEX, MQB_DIGEST, MQB_METADATA -> merges();
            case OVERFLOW, DLT_ID, DLT_LOAD_ID -> true;
        };
    }
}
