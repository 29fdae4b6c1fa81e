package dev.millrace.integrations.internal;

import dev.millrace.core.internal.pipeline.Cursors;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a copy of this node is running. Every node claims its cursor again now and then, which raises the
 * token. So the cursor of another branch that keeps its token was left by a restore, and one that does not has a writer.
 */
final class SecondNodeWatch {
    static final String EVENT = "second_node";

    private static final String WARNING = "another node runs on a copy of this node's data directory, and writes to the"
            + " same destination. The messages of each land once, but the two share no sessions, retained messages or"
            + " changes of settings. Stop one of them";

    private static final Duration LEAST_INTERVAL = Duration.ofSeconds(1);
    private static final Duration USUAL_INTERVAL = Duration.ofMinutes(1);
    private static final Duration SILENCE = USUAL_INTERVAL.multipliedBy(5);

    private final BiConsumer<String, String> events;
    private final InstantSource clock;
    private @Nullable Map<String, Long> tokens;
    private Instant lookedAt = Instant.EPOCH;
    private Duration interval = USUAL_INTERVAL;
    private volatile @Nullable Instant heardAt;

    SecondNodeWatch(BiConsumer<String, String> events, InstantSource clock) {
        this.events = events;
        this.clock = clock;
    }

    /** Takes the cursors that a claim found, and the name of the one that it chose. */
    void saw(List<Cursors.Stored> cursors, String own) {
        Map<String, Long> before = tokens;
        List<Cursors.Stored> others =
                cursors.stream().filter(cursor -> !cursor.name().equals(own)).toList();
        tokens = cursors.stream().collect(Collectors.toMap(Cursors.Stored::name, Cursors.Stored::token));
        lookedAt = clock.instant();
        // A node that starts beside other branches has reason to look again soon.
        Duration next = before == null && !others.isEmpty() ? LEAST_INTERVAL : interval.multipliedBy(2);
        interval = next.compareTo(USUAL_INTERVAL) < 0 ? next : USUAL_INTERVAL;

        Instant heard = heardAt;
        if (before != null
                && others.stream().anyMatch(other -> other.token() > before.getOrDefault(other.name(), 0L))) {
            heardAt = lookedAt;
            if (heard == null) {
                events.accept(EVENT, WARNING);
            }
        } else if (heard != null && hasPassed(SILENCE, heard)) {
            heardAt = null;
            events.accept(
                    "notice", "the other node has not reached the destination for " + SILENCE.toMinutes() + " minutes");
        }
    }

    boolean isLookDue() {
        return hasPassed(interval, lookedAt);
    }

    private boolean hasPassed(Duration time, Instant since) {
        return Duration.between(since, clock.instant()).abs().compareTo(time) >= 0;
    }

    /** Null unless there is a second node. Any thread may ask. */
    @Nullable
    String warning() {
        return heardAt == null ? null : WARNING;
    }
}
