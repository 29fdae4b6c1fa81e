package dev.millrace.sql.internal.rollup;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Fills derived tables from the rows that were there before them, newest first. Each slice of time commits with the mark of
 * how far that has come, so intake goes on between slices, and a start goes on where a kill left off.
 */
public final class Backfill {
    private static final long FIRST_SLICE_SECONDS = 1L << 30;

    private final TableName source;
    private final Map<TableName, Long> sliceSeconds = new HashMap<>();

    /**
     * How one table is filled.
     *
     * @param grid where a slice may start and end
     * @param time the source's column
     * @param rows how many a slice should have at most
     */
    public record Step(TableName table, BucketGrid grid, String time, int rows, Slice slice) {}

    public interface Slice {
        /** It must do no harm if the table has taken in some of these rows already. */
        void fill(Session session, Instant from, Instant to) throws SQLException;
    }

    public Backfill(TableName source) {
        this.source = source;
    }

    /** Whether any slice is left. It needs no lock, for which the intake would have to be waited for. */
    public boolean isDue(Session session, TableName table) throws SQLException {
        return new UpkeepTable(session, source)
                .of(table)
                .filter(UpkeepTable.Extent::isFilling)
                .isPresent();
    }

    /** Fills one slice, if any is left, and says whether more are. The caller holds the source's lock. */
    public boolean advance(Session session, Step step) throws SQLException {
        UpkeepTable upkeep = new UpkeepTable(session, source);
        Optional<Instant> mark =
                upkeep.of(step.table()).filter(UpkeepTable.Extent::isFilling).map(UpkeepTable.Extent::filledFrom);
        if (mark.isEmpty()) {
            return false;
        }
        TableAccess rows = TableAccess.of(session, source);
        Optional<Instant> end = mark.get().equals(UpkeepTable.LATEST)
                ? rows.newestBefore(step.time(), UpkeepTable.LATEST).map(step.grid()::end)
                : mark;
        Instant from = UpkeepTable.EARLIEST;
        if (end.isPresent()) {
            from = startOfSlice(rows, step, end.get());
            step.slice().fill(session, from, end.get());
        }
        boolean more = rows.countUpTo(1, step.time(), UpkeepTable.EARLIEST, from) > 0;
        upkeep.filledFrom(step.table(), more ? from : UpkeepTable.EARLIEST);
        return more;
    }

    /** By trial, since to ask for the time of the nth row would have DuckDB sort all those before it. */
    private Instant startOfSlice(TableAccess rows, Step step, Instant end) throws SQLException {
        long seconds = sliceSeconds.getOrDefault(step.table(), FIRST_SLICE_SECONDS);
        while (true) {
            Instant wanted = step.grid().floor(end.minusSeconds(seconds));
            Instant from = wanted.isBefore(UpkeepTable.EARLIEST) ? UpkeepTable.EARLIEST : wanted;
            long count = rows.countUpTo(step.rows() + 1, step.time(), from, end);
            if (count <= step.rows() || seconds <= step.grid().seconds()) {
                sliceSeconds.put(
                        step.table(), count < step.rows() / 2 ? Math.min(FIRST_SLICE_SECONDS, 2 * seconds) : seconds);
                return from;
            }
            seconds /= 2;
        }
    }
}
