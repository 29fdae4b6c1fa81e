package dev.millrace.databases.duckdb.internal.embedded;

import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.InvalidInputException;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A query's result in a temporary table, which DuckDB spills to disk if it must. The driver cannot interrupt a query
 * once it streams, so all the work is done before the first row is read; a failure then never cuts a reply short.
 */
final class HeldResult {
    private static final String TABLE = "temp.main.millrace_result";

    /** Above the Base64 of the largest default packet. */
    private static final int MAX_ROW_MEBIBYTES = 24;

    /** The driver copies 2,048 rows to the heap at once, so rows wider than this are read a few at a time. */
    private static final int WIDE_ROW_BYTES = 4 << 10;

    private static final int PAGE_BYTES = 8 << 20;

    private final Statement statement;
    private final List<ResultColumn> columns = new ArrayList<>();
    private final List<ValueForm> forms;
    private final List<Long> pageEnds = new ArrayList<>();
    private final boolean truncated;

    interface RowHandler {
        void row(List<@Nullable Object> values) throws IOException;
    }

    /** Runs the query, and commits the read-only transaction that the statement is in. */
    HeldResult(Statement statement, String source, long maxRows) throws SQLException {
        this.statement = statement;
        try (ResultSet rows = statement.executeQuery("DESCRIBE SELECT * FROM " + source)) {
            while (rows.next()) {
                columns.add(new ResultColumn(rows.getString("column_name"), rows.getString("column_type")));
            }
        }
        forms = columns.stream().map(column -> ValueForm.of(column.type())).toList();
        String values = IntStream.range(0, forms.size())
                .mapToObj(i -> forms.get(i).select("#" + (i + 1)) + " AS c" + i)
                .collect(joining(", "));
        String limit = maxRows < 1L << 60 ? " LIMIT " + (maxRows + 1) : "";
        statement.execute("CREATE TEMPORARY TABLE millrace_result AS SELECT " + values + " FROM " + source + limit);
        // Only committed rows are numbered from zero.
        statement.execute("COMMIT");
        long count;
        try (ResultSet rows = statement.executeQuery("SELECT count(*) FROM " + TABLE)) {
            rows.next();
            count = rows.getLong(1);
        }
        truncated = count > maxRows;
        paginate(Math.min(count, maxRows));
    }

    private void paginate(long count) throws SQLException {
        String size = IntStream.range(0, forms.size())
                .filter(i -> forms.get(i) != ValueForm.NATIVE)
                .mapToObj(i -> "coalesce(strlen(c" + i + "), 0)")
                .collect(joining(", ", "list_sum([", "]::BIGINT[])"));
        String wideRows = "SELECT rowid, " + size + " AS size FROM " + TABLE + " WHERE rowid < " + count
                + " AND size > " + WIDE_ROW_BYTES;
        try (ResultSet wide = statement.executeQuery(wideRows)) {
            long bytes = 0;
            while (wide.next()) {
                if (wide.getLong(2) > MAX_ROW_MEBIBYTES << 20) {
                    throw new InvalidInputException(
                            "a row is larger than " + MAX_ROW_MEBIBYTES + " MiB; select a part of it");
                }
                bytes += wide.getLong(2);
                if (bytes >= PAGE_BYTES) {
                    pageEnds.add(wide.getLong(1) + 1);
                    bytes = 0;
                }
            }
        }
        pageEnds.add(count);
    }

    List<ResultColumn> columns() {
        return columns;
    }

    /** Whether the query had more rows than were asked for. */
    boolean truncated() {
        return truncated;
    }

    void read(RowHandler handler) throws SQLException, IOException {
        long start = 0;
        for (long end : pageEnds) {
            try (ResultSet rows =
                    statement.executeQuery("FROM " + TABLE + " WHERE rowid >= " + start + " AND rowid < " + end)) {
                for (; start < end; start++) {
                    if (!rows.next()) {
                        throw new SQLException("the result could not be read to its end");
                    }
                    List<@Nullable Object> row = new ArrayList<>(forms.size());
                    for (int i = 0; i < forms.size(); i++) {
                        row.add(forms.get(i).read(rows, i + 1));
                    }
                    handler.row(row);
                }
            }
        }
    }
}
