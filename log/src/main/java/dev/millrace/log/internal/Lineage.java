package dev.millrace.log.internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The epochs that wrote this log, and the cursors that refer to them.
 *
 * <p>Two copies of a log agree on an epoch's records as far as both have them, whatever happened to either later. A
 * cursor lists its recent epochs, so the last record that it shares with any copy can be found.
 */
final class Lineage {
    /** How many epochs a cursor and a segment's header remember. */
    static final int DEPTH = 64;

    /** By start. All but the last, which is the current one, have records. */
    private final NavigableMap<Long, Long> epochs;

    private final Map<Long, Long> endsById = new HashMap<>();
    private final Map<Long, String> ancestryTextByStart = new ConcurrentHashMap<>();

    Lineage(NavigableMap<Long, Long> epochs) {
        this.epochs = epochs;
        epochs.forEach(
                (start, id) -> endsById.put(id, Objects.requireNonNullElse(epochs.higherKey(start), Long.MAX_VALUE)));
    }

    long current() {
        return epochs.lastEntry().getValue();
    }

    long epochAt(long offset) {
        return Objects.requireNonNullElse(epochs.floorEntry(offset), epochs.firstEntry())
                .getValue();
    }

    /** The latest epochs that have records below the offset, newest first. */
    List<Epoch> ancestry(long offset) {
        return epochs.headMap(offset, false).descendingMap().entrySet().stream()
                .limit(DEPTH)
                .map(entry -> new Epoch(entry.getValue(), entry.getKey()))
                .toList();
    }

    String cursor(long offset) {
        Long start = epochs.lowerKey(offset);
        String ancestry = start == null
                ? ""
                : ancestryTextByStart.computeIfAbsent(start, key -> LogPosition.ancestryText(ancestry(offset)));
        return LogPosition.text(offset, ancestry);
    }

    Resume resolve(String cursor, long logStart, long logEnd) {
        LogPosition position = LogPosition.parse(cursor);
        long readUpTo = position.offset();
        for (Epoch epoch : position.ancestry()) {
            Long epochEnd = endsById.get(epoch.id());
            if (epochEnd != null) {
                long shared = Math.min(readUpTo, Math.min(epochEnd, logEnd));
                return new Resume(Math.max(shared, logStart), Math.max(0, logStart - shared), true);
            }
            readUpTo = epoch.start();
        }
        // A cursor that has read nothing suits any log.
        return new Resume(logStart, logStart, position.offset() == 0);
    }
}
