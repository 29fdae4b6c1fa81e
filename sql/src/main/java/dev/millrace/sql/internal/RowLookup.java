package dev.millrace.sql.internal;

import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Asks a table for the rows that some items may have made. Only their times have an index, and the rows between those
 * can be any number, so both what is searched and what is answered are bounded by the items.
 */
public final class RowLookup<T> {
    private static final int MAX_ITEMS = 500;

    /** DuckDB has no index, and reads every block whose times overlap the range. */
    private static final long MAX_SPAN_MILLIS = Duration.ofHours(1).toMillis();

    private final List<T> items;
    private final List<Function<Dialect, String>> conditions = new ArrayList<>();
    private final List<Object> arguments = new ArrayList<>();

    /** The items are in order of time. */
    private RowLookup(List<T> items, String timeColumn, ToLongFunction<T> millis) {
        this.items = items;
        Function<T, Instant> time = item -> Instant.ofEpochMilli(millis.applyAsLong(item));
        conditions.add(dialect -> dialect.quote(timeColumn) + " BETWEEN ? AND ?");
        arguments.add(time.apply(items.get(0)));
        arguments.add(time.apply(items.get(items.size() - 1)));
        matching(timeColumn, time);
    }

    /** As many lookups as the items need. */
    public static <T> List<RowLookup<T>> of(Collection<T> items, String timeColumn, ToLongFunction<T> millis) {
        List<T> sorted = items.stream().sorted(Comparator.comparingLong(millis)).toList();
        List<RowLookup<T>> lookups = new ArrayList<>();
        int first = 0;
        for (int next = 1; next <= sorted.size(); next++) {
            if (next == sorted.size()
                    || next - first == MAX_ITEMS
                    || millis.applyAsLong(sorted.get(next)) - millis.applyAsLong(sorted.get(first)) > MAX_SPAN_MILLIS) {
                lookups.add(new RowLookup<>(sorted.subList(first, next), timeColumn, millis));
                first = next;
            }
        }
        return lookups;
    }

    /** The records whose entries the table lacks, in their order. */
    public static List<DataRecord> missing(
            Session session, TableName table, String timeColumn, String idColumn, List<DataRecord> records)
            throws SQLException {
        Set<String> stored = new HashSet<>();
        for (RowLookup<DataRecord> lookup :
                of(records, timeColumn, record -> record.entry().time())) {
            stored.addAll(lookup.matching(idColumn, record -> record.entry().id())
                    .count(session, table, List.of(idColumn), row -> row.getString(1)));
        }
        return records.stream()
                .filter(record -> !stored.contains(record.entry().id()))
                .toList();
    }

    /** Those of some entries' split records that the table lacks, in their order. */
    public static List<DataRecord> missingParts(
            Session session,
            TableName table,
            String timeColumn,
            String idColumn,
            String indexColumn,
            List<DataRecord> records)
            throws SQLException {
        Map<String, Entry> entries = new HashMap<>();
        records.forEach(record -> entries.putIfAbsent(record.entry().id(), record.entry()));
        Set<String> stored = new HashSet<>();
        for (RowLookup<Entry> lookup : of(entries.values(), timeColumn, Entry::time)) {
            stored.addAll(lookup.matching(idColumn, Entry::id)
                    .count(
                            session,
                            table,
                            List.of(idColumn, indexColumn),
                            row -> row.getString(1) + "." + row.getString(2)));
        }
        return records.stream().filter(record -> !stored.contains(record.id())).toList();
    }

    /** Keeps to the rows that have the value of one of the items in this column. */
    public RowLookup<T> matching(String column, Function<T, ? extends @Nullable Object> value) {
        List<Object> values = new ArrayList<>();
        boolean nulls = false;
        for (T item : items) {
            Object found = value.apply(item);
            if (found == null) {
                nulls = true;
            } else {
                values.add(found);
            }
        }
        List<Object> distinct = values.stream().distinct().toList();
        boolean orNull = nulls;
        conditions.add(dialect -> {
            String name = dialect.quote(column);
            String listed = distinct.isEmpty() ? "FALSE" : name + " IN (?" + ", ?".repeat(distinct.size() - 1) + ")";
            return "(" + listed + (orNull ? " OR " + name + " IS NULL)" : ")");
        });
        arguments.addAll(distinct);
        return this;
    }

    /** Reads each distinct set of values in the columns, which the number of its rows follows. */
    public <R> List<R> count(Session session, TableName table, List<String> columns, Session.RowReader<R> reader)
            throws SQLException {
        String names = columns.stream().map(session.dialect()::quote).collect(joining(", "));
        String condition =
                conditions.stream().map(part -> part.apply(session.dialect())).collect(joining(" AND "));
        return session.query(
                "SELECT " + names + ", count(*) FROM " + session.sql(table) + " WHERE " + condition + " GROUP BY "
                        + names,
                reader,
                arguments.toArray());
    }
}
