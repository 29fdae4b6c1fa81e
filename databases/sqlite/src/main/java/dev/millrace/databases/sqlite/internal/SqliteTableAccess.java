package dev.millrace.databases.sqlite.internal;

import dev.millrace.core.internal.value.Times;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** A table in a SQLite file. */
final class SqliteTableAccess extends TableAccess {
    private static final String INDEXES = """
            SELECT list.name, json_group_array(coalesce(part.name, '') ORDER BY seqno), "unique", origin <> 'c'
            FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS part
            WHERE NOT partial GROUP BY list.name
            """;

    SqliteTableAccess(Session session, TableName table) {
        super(session, table);
    }

    @Override
    public List<Session.Existing> columns() throws SQLException {
        return session.query(
                "SELECT name, type FROM pragma_table_xinfo(?)",
                row -> new Session.Existing(row.getString(1), row.getString(2)),
                table.name());
    }

    /** It cannot, and need not: any column takes any value. */
    @Override
    public void changeType(String column, SqlType type) {}

    @Override
    public List<Index> indexes() throws SQLException {
        return session.query(
                INDEXES,
                row -> new Index(
                        quote(row.getString(1)),
                        List.of(JsonMapper.shared().readValue(row.getString(2), String[].class)),
                        row.getBoolean(3),
                        row.getBoolean(4)),
                table.name());
    }

    /** Under a name that cannot be taken, as a fixed one would be by a table that was renamed. */
    @Override
    public void createIndex(boolean unique, List<String> columns) throws SQLException {
        String name = quote("millrace_" + UUID.randomUUID());
        try (PreparedStatement unwatched =
                session.statement((unique ? "CREATE UNIQUE INDEX " : "CREATE INDEX ") + name + onColumns(columns))) {
            unwatched.execute();
        }
    }

    @Override
    protected String keyRows(int width) {
        return "SELECT " + each(width, ", ", i -> "value ->> " + i + " AS k" + i) + " FROM json_each(?)";
    }

    @Override
    public @Nullable Instant time(ResultSet row, int column) throws SQLException {
        String text = row.getString(column);
        return text == null ? null : Times.recognise(text);
    }

    @Override
    public boolean isView() throws SQLException {
        String sql = "SELECT 1 FROM sqlite_schema WHERE type = 'view' AND name = ? COLLATE NOCASE";
        return !session.query(sql, row -> true, table.name()).isEmpty();
    }
}
