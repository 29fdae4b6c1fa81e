package dev.millrace.sql.internal.rollup;

import dev.millrace.core.internal.Periodic;
import dev.millrace.core.internal.destination.Keep;
import dev.millrace.sql.internal.SqlWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/** What some tables need beside their intake: derived tables are filled, old rows deleted, and their room given back. */
public final class Upkeep {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(10);
    private static final Duration WHILE_UNOPENED = Duration.ofMillis(250);

    private final List<Tended> tables;
    private final Duration interval;

    /** A table with rows, and those that are derived from it. */
    public interface Tended {
        /** Does a short piece of the filling. */
        Filling fill(SqlWriter destination);

        /** Each table that it may prune now. It is asked only once all are filled. */
        List<Expiry> expiries(SqlWriter destination);

        List<Keep> keeps();
    }

    public enum Filling {
        /** Its integration has yet to create the derived tables. */
        UNOPENED,
        UNDER_WAY,
        DONE
    }

    public record Expiry(Retention retention, Keep keep) {}

    public Upkeep(List<Tended> tables) {
        this.tables = tables;
        this.interval = tables.stream()
                .flatMap(table -> table.keeps().stream())
                .map(Keep::duration)
                .filter(Objects::nonNull)
                .reduce(LONGEST_WAIT, (one, other) -> one.compareTo(other) < 0 ? one : other);
    }

    /** The purpose reads on from "Cannot". */
    public Periodic start(String purpose, Supplier<SqlWriter> destination, InstantSource clock) {
        return new Periodic(purpose, WHILE_UNOPENED, AFTER_FAILURE, new Turns(destination, clock));
    }

    /** Does all that is due, and returns how many rows it has deleted. */
    public long finish(SqlWriter destination, Instant now) {
        long deleted = 0;
        for (Tended table : tables) {
            Filling filling;
            do {
                filling = table.fill(destination);
            } while (filling == Filling.UNDER_WAY);
            deleted += filling == Filling.DONE ? prune(table, destination, now) : 0;
        }
        return deleted;
    }

    /** Never before the filling is done, or rows would go that no rollup has counted. */
    private static long prune(Tended table, SqlWriter destination, Instant now) {
        long deleted = 0;
        for (Expiry expiry : table.expiries(destination)) {
            Duration keep = expiry.keep().duration();
            if (keep != null) {
                deleted += expiry.retention().prune(destination, now.minus(keep).truncatedTo(ChronoUnit.MILLIS));
            }
        }
        return deleted;
    }

    /** Short ones, so that a stop need not wait for a long filling, and that holds up no other table's pruning. */
    private final class Turns implements Supplier<Duration> {
        private final Supplier<SqlWriter> destination;
        private final InstantSource clock;
        private long lastRound = System.nanoTime() - interval.toNanos();
        private Duration unopened = WHILE_UNOPENED;

        Turns(Supplier<SqlWriter> destination, InstantSource clock) {
            this.destination = destination;
            this.clock = clock;
        }

        @Override
        public Duration get() {
            SqlWriter writer = destination.get();
            List<Filling> fillings =
                    tables.stream().map(table -> table.fill(writer)).toList();
            boolean busy = fillings.contains(Filling.UNDER_WAY);
            if (!busy || System.nanoTime() - lastRound >= interval.toNanos()) {
                lastRound = System.nanoTime();
                for (int i = 0; i < tables.size(); i++) {
                    if (fillings.get(i) == Filling.DONE) {
                        prune(tables.get(i), writer, clock.instant());
                    }
                }
                busy |= writer.giveRoomBack();
            }
            if (busy || !fillings.contains(Filling.UNOPENED) || unopened.compareTo(interval) > 0) {
                return busy ? Duration.ZERO : interval;
            }
            unopened = unopened.multipliedBy(2);
            return unopened.dividedBy(2);
        }
    }
}
