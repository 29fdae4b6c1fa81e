package dev.millrace.sql.internal.history;

import static dev.millrace.sql.internal.schema.BuiltInTables.READINGS;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.rollup.BucketGrid;
import dev.millrace.sql.internal.rollup.RollupSource;
import dev.millrace.sql.internal.rollup.UpkeepTable;
import dev.millrace.sql.internal.rollup.UpkeepTable.Extent;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One entity's numbers over a span, in steps of one width. They are those of the finest table that still covers the span. Where
 * a coarser one has whole buckets that fit in a step, it gives the same figures from fewer rows, and only the edges need the finer.
 */
public final class ReadingChart {
    private final Session session;
    private final String deviceId;
    private final String entity;
    private final Map<Optional<String>, OfUnit> byUnit = new HashMap<>();
    private Instant since;
    private Instant until;
    private long stepMillis;

    /** Steps start this many milliseconds after a multiple of their width, as a week's buckets do. */
    private long offset;

    /** The figures of the step that starts at that many milliseconds since 1970. */
    public record Step(long start, long count, double sum, double min, double max) {
        private Step plus(Step other) {
            return new Step(
                    start, count + other.count, sum + other.sum, Math.min(min, other.min), Math.max(max, other.max));
        }
    }

    private static final class OfUnit {
        final Map<Long, Step> steps = new TreeMap<>();
        long newest = Long.MIN_VALUE;
    }

    /**
     * A table to read.
     *
     * @param grid null for {@code readings} itself
     * @param reach it has all numbers from this time on
     */
    private record Tier(TableName table, @Nullable BucketGrid grid, Instant reach) {
        long millis() {
            return grid == null ? 1 : grid.seconds() * 1000;
        }

        Instant floor(Instant time) {
            return grid == null ? time : grid.floor(time);
        }

        Instant ceiling(Instant time) {
            return grid == null ? time : grid.ceiling(time);
        }
    }

    /** The span and the step are widened to whole buckets where nothing finer is left. */
    public ReadingChart(Session session, String deviceId, String entity, Instant since, Instant until, long stepMillis)
            throws SQLException {
        this.session = session;
        this.deviceId = deviceId;
        this.entity = entity;
        this.since = since;
        this.until = until;
        this.stepMillis = stepMillis;
        read(tiers());
    }

    /** Finest first. */
    private List<Tier> tiers() throws SQLException {
        List<Tier> tiers = new ArrayList<>(List.of(new Tier(READINGS.name(), null, Instant.MIN)));
        for (Extent extent : new UpkeepTable(session, READINGS.name()).all()) {
            Instant filled = extent.filledFrom();
            if (extent.table().equals(READINGS.name())) {
                tiers.set(0, new Tier(READINGS.name(), null, extent.keptFrom()));
            } else if (extent.isRollup() && filled != null && session.exists(extent.table())) {
                tiers.add(new Tier(extent.table(), BucketGrid.of(extent.every()), later(filled, extent.keptFrom())));
            }
        }
        return tiers;
    }

    private void read(List<Tier> tiers) throws SQLException {
        Tier rows = tiers.get(0);
        Instant asked = since;
        Tier finest = tiers.stream()
                .min(Comparator.comparing(tier -> later(tier.reach(), asked)))
                .orElseThrow();
        Tier coarsest = finest;
        for (Tier tier : tiers) {
            if (tier.millis() <= stepMillis && tier.millis() % finest.millis() == 0) {
                coarsest = tier;
            }
        }
        stepMillis = (stepMillis + coarsest.millis() - 1) / coarsest.millis() * coarsest.millis();
        offset = coarsest.floor(Instant.EPOCH).toEpochMilli();
        since = finest.floor(since);
        Instant end = finest.floor(until);
        if (rows.reach().isAfter(end)) {
            until = finest.ceiling(until);
            end = until;
        }
        Instant wholeTo = later(since, coarsest.floor(end));
        Instant wholeFrom = coarsest.equals(finest) ? since : coarsest.ceiling(later(since, coarsest.reach()));
        if (wholeFrom.isAfter(wholeTo)) {
            wholeFrom = wholeTo;
        }
        read(finest, since, wholeFrom);
        read(coarsest, wholeFrom, wholeTo);
        read(finest, wholeTo, end);
        read(rows, end, until);
    }

    private void read(Tier tier, Instant from, Instant to) throws SQLException {
        if (!from.isBefore(to)) {
            return;
        }
        // From long before 1970, since the remainder of a negative number is negative.
        long origin = offset + Math.floorDiv(UpkeepTable.EARLIEST.toEpochMilli(), stepMillis) * stepMillis;
        String figures = tier.grid() == null
                ? "1 AS n, value AS total, " + RollupSource.counted("value") + " AS lo, value AS hi"
                : "value_count AS n, value_sum AS total, value_min AS lo, value_max AS hi";
        session.query(
                "SELECT ms - (ms + " + -origin + ") % " + stepMillis + " AS step, sum(n), sum(total), min(lo), max(hi),"
                        + " unit, max(ms) FROM (SELECT " + session.dialect().epochMillis("time") + " AS ms, unit, "
                        + figures + " FROM " + session.sql(tier.table())
                        + " WHERE device_id = ? AND entity = ? AND time >= ? AND time < ?) AS numbers"
                        + " WHERE lo IS NOT NULL GROUP BY step, unit",
                row -> {
                    OfUnit of = byUnit.computeIfAbsent(Optional.ofNullable(row.getString(6)), unit -> new OfUnit());
                    Step step = new Step(
                            row.getLong(1), row.getLong(2), row.getDouble(3), row.getDouble(4), row.getDouble(5));
                    of.steps.merge(step.start(), step, Step::plus);
                    of.newest = Math.max(of.newest, row.getLong(7));
                    return step;
                },
                deviceId,
                entity,
                from,
                to);
    }

    private static Instant later(Instant one, Instant other) {
        return one.isAfter(other) ? one : other;
    }

    public Instant since() {
        return since;
    }

    public Instant until() {
        return until;
    }

    public long stepMillis() {
        return stepMillis;
    }

    /** Those that its numbers have within the span, the one that it had last first. Numbers without a unit have null. */
    public List<@Nullable String> units() {
        List<@Nullable String> units = new ArrayList<>();
        byUnit.entrySet().stream()
                .sorted(Comparator.comparingLong((Map.Entry<Optional<String>, OfUnit> of) -> of.getValue().newest)
                        .reversed()
                        .thenComparing(of -> of.getKey().orElse("")))
                .forEach(of -> units.add(of.getKey().orElse(null)));
        return units;
    }

    /** In order of time. A step without numbers is left out. */
    public List<Step> steps(@Nullable String unit) {
        OfUnit of = byUnit.get(Optional.ofNullable(unit));
        return of == null ? List.of() : List.copyOf(of.steps.values());
    }
}
