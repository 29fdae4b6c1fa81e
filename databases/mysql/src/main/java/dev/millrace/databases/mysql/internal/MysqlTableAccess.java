package dev.millrace.databases.mysql.internal;

import static java.util.stream.Collectors.joining;

import dev.millrace.sql.internal.database.RowMerge;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A table in MySQL or MariaDB. Its writers take turns, since text of any length can have no unique index. */
final class MysqlTableAccess extends TableAccess {
    /** Four such parts, at four bytes for a character, fit in a key. */
    private static final int PREFIX_CHARACTERS = 191;

    private static final Pattern LONG_TEXT =
            Pattern.compile("(?:medium|long)?text|varchar\\((?:[2-9]\\d\\d|\\d{4,})\\)");
    private static final Duration INDEX_TIMEOUT = Duration.ofHours(6);
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final int NOT_A_TABLE = 1347;

    private static final String INDEX_PARTS = """
            SELECT index_name, coalesce(column_name, ''), non_unique = 0 FROM information_schema.statistics
            WHERE table_schema = ? AND table_name = ? AND index_type IN ('BTREE', 'HASH') ORDER BY seq_in_index
            """;

    private final MysqlSession mysql;

    private record IndexPart(String index, String column, boolean unique) {}

    MysqlTableAccess(MysqlSession session, TableName table) {
        super(session, table);
        this.mysql = session;
    }

    @Override
    public List<Session.Existing> columns() throws SQLException {
        List<MysqlColumn> columns = MysqlColumn.of(mysql, table);
        if (columns.isEmpty()) {
            return List.of();
        }
        // MariaDB's catalog calls a user's JSON column longtext, and only a result tells the two apart.
        Set<String> json = session.columns(table).stream()
                .filter(column -> column.typeName().equalsIgnoreCase("json"))
                .map(Session.Existing::name)
                .collect(Collectors.toSet());
        return columns.stream()
                .map(column -> new Session.Existing(
                        column.name(),
                        json.contains(column.name()) || column.comment().equals(MysqlDialect.JSON_COMMENT)
                                ? "json"
                                : column.type()))
                .toList();
    }

    /** The lock that whoever changes the table holds. LOCK TABLES would commit, and needs a right of its own. */
    @Override
    public void lockForWriting() throws SQLException {
        session.lock(table.name());
    }

    /** In one statement, since each may have to copy the table. */
    @Override
    public void addColumns(List<String> definitions) throws SQLException {
        if (!definitions.isEmpty()) {
            runForLong(
                    "ALTER TABLE " + session.sql(table) + " ADD COLUMN " + String.join(", ADD COLUMN ", definitions));
        }
    }

    @Override
    public void changeType(String column, SqlType type) throws SQLException {
        if (MysqlColumn.of(mysql, table).stream().anyMatch(each -> each.name().equals(column) && !each.plain())) {
            throw new SQLException("a new type would drop the rest of its declaration");
        }
        try (PreparedStatement statement = session.statement("ALTER TABLE " + session.sql(table) + " MODIFY "
                + quote(column) + " " + session.dialect().typeName(type))) {
            // MySQL has no setting that limits it.
            statement.setQueryTimeout(mysql.querySeconds());
            statement.execute();
        }
    }

    @Override
    public void createTimeIndex(String column) throws SQLException {
        mysql.defineAside("CREATE INDEX " + quote(table.name() + "_by_" + column) + onColumns(List.of(column)));
    }

    @Override
    public void createIndexOfLongValues(String column) throws SQLException {
        mysql.defineAside(addIndex(List.of(column)));
    }

    /** A unique one is a user's constraint. So none is ever replaced, which would commit the rows of a batch. */
    @Override
    public List<Index> indexes() throws SQLException {
        return session
                .query(
                        INDEX_PARTS,
                        row -> new IndexPart(row.getString(1), row.getString(2), row.getBoolean(3)),
                        mysql.schemaOf(table),
                        table.name())
                .stream()
                .collect(Collectors.groupingBy(IndexPart::index))
                .values()
                .stream()
                .map(parts -> new Index(
                        quote(parts.get(0).index()),
                        parts.stream().map(IndexPart::column).toList(),
                        parts.get(0).unique(),
                        parts.get(0).unique()))
                .toList();
    }

    /**
     * Never a unique one, which would take two long ids that start alike for the same. A view, or a table that we were only
     * allowed to write, is left as it is.
     */
    @Override
    public void createIndex(boolean unique, List<String> columns) throws SQLException {
        try {
            runForLong(addIndex(columns));
        } catch (SQLException e) {
            if (!MysqlFaults.isDenied(e) && e.getErrorCode() != NOT_A_TABLE) {
                throw e;
            }
        }
    }

    private String addIndex(List<String> columns) throws SQLException {
        Set<String> tooLong = MysqlColumn.of(mysql, table).stream()
                .filter(column -> LONG_TEXT.matcher(column.type()).matches())
                .map(column -> session.dialect().fold(column.name()))
                .collect(Collectors.toSet());
        return "ALTER TABLE " + session.sql(table) + " ADD INDEX "
                + columns.stream()
                        .map(name -> quote(name) + (tooLong.contains(name) ? "(" + PREFIX_CHARACTERS + ")" : ""))
                        .collect(joining(", ", "(", ")"));
    }

    /** For work that grows with the table, and that a timeout would only start again. Waiting for a lock is still limited. */
    private void runForLong(String sql) throws SQLException {
        Connection connection = session.connection();
        int usual = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, (int) INDEX_TIMEOUT.toMillis());
        try (PreparedStatement unwatched =
                session.statement("/*M! SET STATEMENT max_statement_time = 0 FOR */ " + sql)) {
            unwatched.execute();
        } finally {
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, usual);
            }
        }
    }

    @Override
    public void dropIndex(Index index) throws SQLException {
        session.update("DROP INDEX " + index.name() + " ON " + session.sql(table));
    }

    @Override
    protected String keyRows(int width) {
        String text = session.dialect().typeName(SqlType.TEXT);
        return "SELECT * FROM json_table(?, '$[*]' COLUMNS ("
                + each(width, ", ", i -> "k" + i + " " + text + " PATH '$[" + i + "]'") + ")) AS j";
    }

    /** The planner may turn an EXISTS into a join that reads the whole table. */
    @Override
    protected String selectPresent(List<String> columns) {
        return "SELECT *" + fromKeys(columns) + " WHERE (SELECT 1 FROM " + matching(columns) + " LIMIT 1) IS NOT NULL";
    }

    @Override
    protected String joinedTo(String rows) {
        return " STRAIGHT_JOIN " + rows;
    }

    /** With IN, MariaDB would read the keys again for each row of the table. */
    @Override
    protected String deleteByKeys(String column) {
        List<String> columns = List.of(column);
        return "DELETE t" + fromKeys(columns) + joinedTo(matching(columns));
    }

    @Override
    public long deleteSome(String timeColumn, Instant before, int rows) throws SQLException {
        String time = quote(timeColumn);
        return session.update(
                "DELETE FROM " + session.sql(table) + " WHERE " + time + " < ? ORDER BY " + time + " LIMIT " + rows,
                before);
    }

    @Override
    public boolean isView() throws SQLException {
        String sql = "SELECT 1 FROM information_schema.views WHERE table_schema = ? AND table_name = ?";
        return !session.query(sql, row -> true, mysql.schemaOf(table), table.name())
                .isEmpty();
    }

    /** Only built-in tables are made by an administrator, and all that their indexes hold beside the time is text. */
    @Override
    protected String indexStatement(List<String> columns) {
        return "ALTER TABLE " + session.sql(table) + " ADD INDEX "
                + columns.stream()
                        .map(name -> quote(name) + (name.equals("time") ? "" : "(" + PREFIX_CHARACTERS + ")"))
                        .collect(joining(", ", "(", ")"));
    }

    @Override
    public void merge(RowMerge merge, List<@Nullable Object[]> rows) throws SQLException {
        List<Column> columns = merge.columns();
        String declared = each(
                columns.size(),
                ", ",
                i -> quote(columns.get(i).name()) + " "
                        + session.dialect().typeName(columns.get(i).type()) + " PATH '$[" + i + "]'");
        mergeAsJson(
                merge,
                rows,
                "SELECT * FROM json_table(?, '$[*]' COLUMNS (" + declared + ")) AS j",
                MysqlTableAccess::spelled);
    }

    private static String spelled(Object value) {
        if (value instanceof Instant time) {
            return TIME.format(time);
        }
        return value instanceof Boolean truth ? (truth ? "1" : "0") : value.toString();
    }

    @Override
    protected String update(RowMerge merge, String rows) {
        return "UPDATE " + rows + " STRAIGHT_JOIN " + session.sql(table) + " AS t ON " + sameKey(merge) + " SET "
                + assignments("t.", merge) + " WHERE " + merge.condition();
    }

    /** The planner may turn an EXISTS into a join that reads the whole table. */
    @Override
    protected String isNew(RowMerge merge) {
        return "(SELECT 1 FROM " + session.sql(table) + " AS t WHERE " + sameKey(merge) + " LIMIT 1) IS NULL";
    }
}
