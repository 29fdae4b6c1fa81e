package dev.millrace.sql.internal.rollup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.millrace.core.internal.destination.RollupSettings;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.database.RowMerge;
import dev.millrace.sql.internal.database.RowQuery;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.rollup.RollupSource.KeyPart;
import dev.millrace.sql.internal.rollup.RollupSource.Measure;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table with one row for each bucket of each series. Its rows are updated in place: DuckDB would never get back the room of
 * rows that were deleted beside ones that stay. Whoever writes it holds the lock of its source.
 */
public record RollupTable(TableName name, BucketGrid grid, RollupSource source) {
    public static final String TIME = "time";

    /** With the sum, a mean gathers no error from one commit to the next. */
    public static final List<String> FIGURES = List.of("_count", "_min", "_max", "_avg", "_sum");

    /** What fits in a key of MySQL's, beside the time. */
    private static final int INDEXED_PARTS = 3;

    /** How many numbers one statement is given to sum up. */
    private static final int NUMBERS_AT_A_TIME = 100_000;

    public static RollupTable of(RollupSource source, RollupSettings settings) {
        return new RollupTable(nameOf(source.table(), settings), BucketGrid.of(settings.every()), source);
    }

    public static TableName nameOf(TableName source, RollupSettings settings) {
        return new TableName(source.schema(), source.name() + "_" + settings.label());
    }

    public Table table() {
        List<Column> columns = new ArrayList<>(List.of(new Column(TIME, SqlType.TIME)));
        source.key().forEach(part -> columns.add(part.column()));
        for (Measure measure : source.measures()) {
            for (String figure : FIGURES) {
                columns.add(
                        new Column(measure.name() + figure, figure.equals("_count") ? SqlType.BIGINT : SqlType.DOUBLE));
            }
        }
        return new Table(name, columns);
    }

    /** The columns of the index by which a bucket is found. */
    public List<String> index() {
        List<KeyPart> sure =
                source.key().stream().filter(part -> !part.nullable()).toList();
        return Stream.concat(
                        (sure.isEmpty() ? source.key() : sure)
                                .stream()
                                        .limit(INDEXED_PARTS)
                                        .map(part -> part.column().name()),
                        Stream.of(TIME))
                .toList();
    }

    /** Creates the table, or gives it the columns that its source has gained. The transaction must hold no rows yet. */
    public void fit(Session session) throws SQLException {
        Dialect dialect = session.dialect();
        TableAccess access = TableAccess.of(session, name);
        Map<String, String> types = new HashMap<>();
        access.columns().forEach(column -> types.put(dialect.fold(column.name()), column.typeName()));
        List<String> missing = new ArrayList<>();
        List<Column> columns = table().columns();
        boolean keyGrows = false;
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            boolean inKey = i <= source.key().size();
            String type = types.get(dialect.fold(column.name()));
            if (type == null) {
                boolean count = !inKey && column.type() == SqlType.BIGINT;
                missing.add(dialect.quote(column.name()) + " " + dialect.typeName(column.type())
                        + (count ? " DEFAULT 0" : ""));
                keyGrows |= inKey;
            } else if (column.type() == SqlType.DOUBLE
                    && dialect.standardTypeName(type).equals("bigint")) {
                access.changeType(column.name(), SqlType.DOUBLE);
            }
        }
        if (types.isEmpty()) {
            session.update("CREATE TABLE " + session.sql(name) + " (" + String.join(", ", missing) + ")");
            access.createIndex(false, List.of(TIME));
        } else {
            access.addColumns(missing);
        }
        if (keyGrows
                && index().size() > 1
                && access.indexes().stream().noneMatch(index -> index.columns().equals(index()))) {
            access.createIndex(false, index());
        }
    }

    /** Counts the buckets' numbers beside those that are stored. */
    void add(Session session, Buckets buckets) throws SQLException {
        merge(session, buckets, adding(session.dialect()));
    }

    /** The same for rows that have the source's columns, without their leaving the database. */
    public void add(Session session, RowQuery rows) throws SQLException {
        Dialect dialect = session.dialect();
        List<String> values = new ArrayList<>(List.of(dialect.timeOfSeconds("b")));
        IntStream.range(0, source.key().size()).forEach(i -> values.add("k" + i));
        for (int i = 0; i < source.measures().size(); i++) {
            values.addAll(List.of("n" + i, "lo" + i, "hi" + i, "sum" + i + " / nullif(n" + i + ", 0)", "sum" + i));
        }
        List<String> names = table().columnNames();
        String list = IntStream.range(0, names.size())
                .mapToObj(i -> values.get(i) + " AS " + dialect.quote(names.get(i)))
                .collect(joining(", "));
        Set<String> nullable = source.key().stream()
                .filter(KeyPart::nullable)
                .map(part -> part.column().name())
                .collect(toSet());
        RowQuery dated = rows.within("(", ") AS r WHERE " + during(dialect), UpkeepTable.EARLIEST, UpkeepTable.LATEST);
        TableAccess.of(session, name)
                .merge(
                        new RowMerge(table().columns(), key(), nullable, adding(dialect), "TRUE", List.of()),
                        summed(dialect, dated).within("SELECT " + list + " FROM (", ") AS g"));
    }

    /**
     * Replaces the figures that count fewer numbers than these do. It may be done any number of times, and beside any feeding:
     * a bucket never counts fewer than its rows unless it has missed some.
     */
    void raise(Session session, Buckets buckets) throws SQLException {
        List<Map.Entry<String, String>> assignments = new ArrayList<>();
        Dialect dialect = session.dialect();
        for (Measure measure : source.measures()) {
            String count = dialect.quote(measure.name() + "_count");
            for (String figure : List.of("_min", "_max", "_avg", "_sum", "_count")) {
                String column = dialect.quote(measure.name() + figure);
                assignments.add(Map.entry(
                        measure.name() + figure,
                        "CASE WHEN s." + count + " > t." + count + " THEN s." + column + " ELSE t." + column + " END"));
            }
        }
        merge(session, buckets, assignments);
    }

    private List<Map.Entry<String, String>> adding(Dialect dialect) {
        List<Map.Entry<String, String>> assignments = new ArrayList<>();
        for (Measure measure : source.measures()) {
            String count = dialect.quote(measure.name() + "_count");
            String mean = dialect.quote(measure.name() + "_avg");
            String sum = "coalesce(t.? + s.?, t.?, s.?)".replace("?", dialect.quote(measure.name() + "_sum"));
            String total = "t." + count + " + s." + count;
            // PostgreSQL refuses a quotient that is too small for a double.
            assignments.add(Map.entry(
                    measure.name() + "_avg",
                    "CASE WHEN s." + count + " = 0 THEN t." + mean + " WHEN abs(" + sum + ") < 1e-300 THEN 0 ELSE "
                            + sum + " / (" + total + ") END"));
            assignments.add(extreme(dialect, measure.name() + "_min", "<"));
            assignments.add(extreme(dialect, measure.name() + "_max", ">"));
            assignments.add(Map.entry(measure.name() + "_sum", sum));
            assignments.add(Map.entry(measure.name() + "_count", total));
        }
        return assignments;
    }

    private static Map.Entry<String, String> extreme(Dialect dialect, String column, String beats) {
        return Map.entry(
                column,
                ("CASE WHEN t.? IS NULL OR s.? " + beats + " t.? THEN s.? ELSE t.? END")
                        .replace("?", dialect.quote(column)));
    }

    private void merge(Session session, Buckets buckets, List<Map.Entry<String, String>> assignments)
            throws SQLException {
        List<@Nullable Object[]> rows = buckets.rows();
        if (rows.isEmpty()) {
            return;
        }
        List<String> key = key();
        Set<String> nullable = IntStream.range(1, key.size())
                .filter(i -> rows.stream().anyMatch(row -> row[i] == null))
                .mapToObj(key::get)
                .collect(toSet());
        List<Instant> times = rows.stream()
                .map(row -> (Instant) requireNonNull(row[0]))
                .distinct()
                .sorted()
                .toList();
        TableAccess.of(session, name)
                .merge(new RowMerge(table().columns(), key, nullable, assignments, "TRUE", times), rows);
    }

    private List<String> key() {
        return table().columnNames().subList(0, 1 + source.key().size());
    }

    int rowsAtATime() {
        return NUMBERS_AT_A_TIME / Math.max(1, source.measures().size());
    }

    /** The buckets that the source's rows make, from one bucket's start to another's. */
    Buckets sumUp(Session session, Instant from, Instant to) throws SQLException {
        Buckets buckets = new Buckets(grid, source.measures().size());
        if (!source.measures().isEmpty()) {
            sumUp(session, from, to, buckets);
        }
        return buckets;
    }

    /** In halves if there are many rows, since even one bucket may have more than a statement has time for. */
    private void sumUp(Session session, Instant from, Instant to, Buckets buckets) throws SQLException {
        long seconds = to.getEpochSecond() - from.getEpochSecond();
        TableAccess access = TableAccess.of(session, source.table());
        if (seconds > 1 && access.countUpTo(rowsAtATime() + 1, source.time(), from, to) > rowsAtATime()) {
            Instant middle = from.plusSeconds(seconds / 2);
            sumUp(session, from, middle, buckets);
            sumUp(session, middle, to, buckets);
            return;
        }
        RowQuery query = summed(
                session.dialect(),
                RowQuery.of(session.sql(source.table()) + " WHERE " + during(session.dialect()), from, to));
        session.query(
                query.sql(),
                row -> read(access, row, buckets),
                query.arguments().toArray());
    }

    private String during(Dialect dialect) {
        String time = dialect.quote(source.time());
        return time + " >= ? AND " + time + " < ?";
    }

    /** Takes a table and a WHERE. Gives the start in seconds as b, the key as k0 and so on, and four figures of each measure. */
    private RowQuery summed(Dialect dialect, RowQuery from) {
        StringBuilder values = new StringBuilder(grid.floor(dialect, dialect.quote(source.time())) + " AS b");
        StringBuilder groups = new StringBuilder("b");
        StringBuilder figures = new StringBuilder();
        List<String> present = new ArrayList<>();
        for (int i = 0; i < source.key().size(); i++) {
            values.append(", " + source.key().get(i).value() + " AS k" + i);
            groups.append(", k").append(i);
        }
        for (int i = 0; i < source.measures().size(); i++) {
            values.append(", " + RollupSource.counted(source.measures().get(i).value()) + " AS v" + i);
            figures.append(", count(v#) AS n#, sum(v#) AS sum#, min(v#) AS lo#, max(v#) AS hi#".replace("#", "" + i));
            present.add("v" + i + " IS NOT NULL");
        }
        return from.within(
                "SELECT " + groups + figures + " FROM (SELECT " + values + " FROM ",
                " AND " + source.condition() + ") AS v WHERE " + String.join(" OR ", present) + " GROUP BY " + groups);
    }

    private Buckets.Bucket read(TableAccess access, ResultSet row, Buckets buckets) throws SQLException {
        List<@Nullable Object> key = new ArrayList<>();
        int next = 2;
        for (KeyPart part : source.key()) {
            key.add(read(access, row, next++, part));
        }
        Buckets.Bucket bucket = buckets.at(row.getLong(1), key);
        for (int i = 0; i < source.measures().size(); i++, next += 4) {
            long count = row.getLong(next);
            if (count > 0) {
                bucket.add(i, count, row.getDouble(next + 1), row.getDouble(next + 2), row.getDouble(next + 3));
            }
        }
        return bucket;
    }

    private static @Nullable Object read(TableAccess access, ResultSet row, int column, KeyPart part)
            throws SQLException {
        if (row.getObject(column) == null) {
            return null;
        }
        return switch (part.column().type()) {
            case BOOLEAN -> row.getBoolean(column);
            case BIGINT -> row.getLong(column);
            case DOUBLE -> row.getDouble(column) + 0.0;
            case TIME -> access.time(row, column);
            default ->
                part.decimal()
                        ? new BigDecimal(row.getString(column))
                                .stripTrailingZeros()
                                .toPlainString()
                        : row.getString(column);
        };
    }

    /** How many numbers the stored buckets of each start count, in seconds since 1970. */
    Map<Long, Long> counts(Session session, Instant from, Instant to) throws SQLException {
        Dialect dialect = session.dialect();
        String time = dialect.quote(TIME);
        String total = source.measures().stream()
                .map(measure -> "sum(" + dialect.quote(measure.name() + "_count") + ")")
                .collect(joining(" + "));
        Map<Long, Long> counts = new HashMap<>();
        session.query(
                        "SELECT " + dialect.epochSeconds(time) + ", " + total + " FROM " + session.sql(name) + " WHERE "
                                + time + " >= ? AND " + time + " < ? GROUP BY " + time,
                        row -> Map.entry(row.getLong(1), row.getLong(2)),
                        from,
                        to)
                .forEach(count -> counts.put(count.getKey(), count.getValue()));
        return counts;
    }

    /** What fills it from the rows that were there before it. */
    public Backfill.Step backfill() {
        return new Backfill.Step(
                name,
                grid,
                source.time(),
                rowsAtATime(),
                (session, from, to) -> raise(session, sumUp(session, from, to)));
    }
}
