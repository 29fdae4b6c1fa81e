package dev.millrace.sql.internal.history;

import static dev.millrace.sql.internal.schema.BuiltInTables.READINGS;
import static java.util.stream.Collectors.joining;

import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.database.RowMerge;
import dev.millrace.sql.internal.database.RowQuery;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.rollup.Backfill;
import dev.millrace.sql.internal.rollup.BucketGrid;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The table {@code latest_readings}: of each entity, the reading with the greatest time, and of those the last. */
public final class LatestReadings {
    public static final Table TABLE = new Table(TableName.of("latest_readings"), READINGS.columns());

    static final List<String> KEY = List.of("device_id", "entity");

    // Where a row of either table has its values.
    public static final int TIME = 0;
    public static final int DEVICE_ID = 1;
    public static final int DEVICE = 2;
    public static final int ENTITY = 3;
    public static final int VALUE = 4;
    public static final int TEXT = 5;
    public static final int UNIT = 6;

    private static final int ROWS_AT_A_TIME = 200_000;

    static final Backfill.Step BACKFILL = new Backfill.Step(
            TABLE.name(),
            BucketGrid.SECONDS,
            "time",
            ROWS_AT_A_TIME,
            (session, from, to) -> catchUp(session, RowQuery.of("time >= ? AND time < ?", from, to)));

    private LatestReadings() {}

    /**
     * Takes at most one row of each entity.
     *
     * @param inTurn whether they came after all that are stored, and so win a tie
     */
    static void put(Session session, List<@Nullable Object[]> rows, boolean inTurn) throws SQLException {
        if (!rows.isEmpty()) {
            TableAccess.of(session, TABLE.name()).merge(merge(session.dialect(), inTurn), rows);
        }
    }

    /** The same for any number of rows, without their leaving the database. They have no order, so their values break a tie. */
    static void put(Session session, RowQuery rows) throws SQLException {
        RowQuery ranked = newest(session.dialect(), rows)
                .within(
                        "SELECT * FROM (SELECT n.*, row_number() OVER (PARTITION BY device_id, entity"
                                + " ORDER BY n.value DESC, n.text DESC, unit DESC, device DESC) AS place FROM (",
                        ") AS n) AS ranked WHERE place = 1");
        TableAccess.of(session, TABLE.name()).merge(merge(session.dialect(), true), ranked);
    }

    /** Takes in those of {@code readings} that meet the condition, where they are newer than what it has. */
    static void catchUp(Session session, RowQuery condition) throws SQLException {
        boolean numbered = session.dialect().systemColumns().contains("rowid");
        RowQuery newest = newest(
                session.dialect(),
                condition.within(
                        "SELECT *" + (numbered ? ", rowid AS n" : "") + " FROM " + session.sql(READINGS.name())
                                + " WHERE ",
                        ""));
        TableAccess access = TableAccess.of(session, READINGS.name());
        Map<List<@Nullable Object>, @Nullable Object[]> last = new LinkedHashMap<>();
        session.query(
                        newest.sql() + (numbered ? " ORDER BY r.n" : ""),
                        row -> read(access, row),
                        newest.arguments().toArray())
                .forEach(row -> last.put(Arrays.asList(row[DEVICE_ID], row[ENTITY]), row));
        put(session, List.copyOf(last.values()), false);
    }

    /** By a join, since a window would sort all the rows. */
    private static RowQuery newest(Dialect dialect, RowQuery rows) {
        String columns = TABLE.columnNames().stream()
                .map(name -> "r." + dialect.quote(name))
                .collect(joining(", "));
        return rows.within(
                "SELECT " + columns + " FROM (",
                ") AS r JOIN (SELECT device_id, entity, max(a.time) AS newest FROM (" + rows.sql()
                        + ") AS a GROUP BY device_id, entity) AS m"
                        + " ON r.device_id = m.device_id AND r.entity = m.entity AND r.time = m.newest",
                rows.arguments().toArray());
    }

    private static RowMerge merge(Dialect dialect, boolean inTurn) {
        return new RowMerge(
                TABLE.columns(),
                KEY,
                Set.of(),
                TABLE.columnNames().stream()
                        .filter(name -> !KEY.contains(name))
                        .map(name -> Map.entry(name, "s." + dialect.quote(name)))
                        .toList(),
                "s.time " + (inTurn ? ">=" : ">") + " t.time",
                List.of());
    }

    /** The rows of these devices. */
    static List<@Nullable Object[]> of(Session session, Collection<String> deviceIds) throws SQLException {
        TableAccess access = TableAccess.of(session, TABLE.name());
        return access.rows(
                List.of("device_id"),
                deviceIds.stream().map(List::of).toList(),
                TABLE.columnNames(),
                row -> read(access, row));
    }

    private static @Nullable Object[] read(TableAccess access, ResultSet row) throws SQLException {
        return new @Nullable Object[] {
            access.time(row, TIME + 1),
            row.getString(DEVICE_ID + 1),
            row.getString(DEVICE + 1),
            row.getString(ENTITY + 1),
            row.getObject(VALUE + 1) == null ? null : row.getDouble(VALUE + 1),
            row.getString(TEXT + 1),
            row.getString(UNIT + 1)
        };
    }
}
