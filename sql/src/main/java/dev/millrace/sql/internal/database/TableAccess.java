package dev.millrace.sql.internal.database;

import static java.util.stream.Collectors.joining;

import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Describes, alters and indexes a table, finds rows in it by their keys, and prunes it, in the way that its database needs. */
public abstract class TableAccess {
    protected final Session session;
    protected final TableName table;

    /**
     * An index on plain columns and of all rows.
     *
     * @param name as a statement must spell it
     * @param unique whether it refuses a second row at once, anywhere in the table
     * @param backsConstraint so that it was not made by us, and is not ours to drop
     */
    public record Index(String name, List<String> columns, boolean unique, boolean backsConstraint) {}

    protected TableAccess(Session session, TableName table) {
        this.session = session;
        this.table = table;
    }

    public static TableAccess of(Session session, TableName table) {
        return session.access(table);
    }

    /** In order, with their types as declared. A table that does not exist has none. */
    public abstract List<Session.Existing> columns() throws SQLException;

    /** Called before rows are added. It keeps them apart from a change to the table, where inserting does not. */
    public void lockForWriting() throws SQLException {}

    /** Called before looking for rows in order to add those that are missing. Others that do so must wait. */
    public void lockForMerging() throws SQLException {
        session.lock(table.name());
    }

    /** Called under the table's {@link Session#lock}. It keeps others from adding rows until the transaction ends. */
    public void lockAgainstWriters() throws SQLException {}

    /** Each definition is a quoted name and a type. */
    public void addColumns(List<String> definitions) throws SQLException {
        for (String definition : definitions) {
            session.update("ALTER TABLE " + session.sql(table) + " ADD COLUMN " + definition);
        }
    }

    public void changeType(String column, SqlType type) throws SQLException {
        session.update("ALTER TABLE " + session.sql(table) + " ALTER COLUMN " + quote(column) + " TYPE "
                + session.dialect().typeName(type));
    }

    /** The index of a built-in table. */
    public void createTimeIndex(String column) throws SQLException {
        session.update(
                "CREATE INDEX IF NOT EXISTS " + quote(table.name() + "_by_" + column) + onColumns(List.of(column)));
    }

    protected final String quote(String name) {
        return session.dialect().quote(name);
    }

    public abstract List<Index> indexes() throws SQLException;

    /** Takes as long as the table's size asks for, since a timeout would only start it again. */
    public abstract void createIndex(boolean unique, List<String> columns) throws SQLException;

    /** For equality alone, on values of any length. */
    public void createIndexOfLongValues(String column) throws SQLException {
        createIndex(false, List.of(column));
    }

    public void dropIndex(Index index) throws SQLException {
        session.update("DROP INDEX " + index.name());
    }

    /**
     * Inserts, unless a unique index objects. Where that cannot be undone cheaply it does not try.
     *
     * @return false if the table is as it was
     */
    public boolean tryInsert(Attempt insert) throws SQLException {
        return false;
    }

    public interface Attempt {
        /** Returns false to have its rows taken back. */
        boolean run() throws SQLException;
    }

    /** Makes rows of the one parameter, a JSON array of arrays of text. Their columns are k0, k1 and so on. */
    protected abstract String keyRows(int width);

    /** Those of the keys that some row has in these columns. */
    public final Set<List<String>> present(List<String> columns, Collection<List<String>> keys) throws SQLException {
        return new HashSet<>(lookUp(selectPresent(columns), keys, row -> {
            String[] key = new String[columns.size()];
            for (int i = 0; i < key.length; i++) {
                key[i] = row.getString(i + 1);
            }
            return List.of(key);
        }));
    }

    /** It looks no further than the first row of each key. */
    protected String selectPresent(List<String> columns) {
        return "SELECT *" + fromKeys(columns) + " WHERE EXISTS (SELECT 1 FROM " + matching(columns) + ")";
    }

    /** Reads the {@code wanted} columns of the rows that have one of the keys, and no value in {@code empty}. */
    public final <T> List<T> rowsWithout(
            String empty,
            List<String> columns,
            Collection<List<String>> keys,
            List<String> wanted,
            Session.RowReader<T> reader)
            throws SQLException {
        String rows = matching(columns) + " AND t." + quote(empty) + " IS NULL";
        return lookUp("SELECT " + ofTable(wanted) + fromKeys(columns) + joinedTo(rows), keys, reader);
    }

    /** Reads the {@code wanted} columns of the rows that have one of the keys. */
    public final <T> List<T> rows(
            List<String> columns, Collection<List<String>> keys, List<String> wanted, Session.RowReader<T> reader)
            throws SQLException {
        return lookUp("SELECT " + ofTable(wanted) + fromKeys(columns) + joinedTo(matching(columns)), keys, reader);
    }

    protected <T> List<T> lookUp(String sql, Collection<List<String>> keys, Session.RowReader<T> reader)
            throws SQLException {
        // A key that is listed twice would meet each of its rows twice.
        return session.query(sql, reader, JsonMapper.shared().writeValueAsString(new LinkedHashSet<>(keys)));
    }

    /** CROSS has SQLite start from the keys. */
    protected String joinedTo(String rows) {
        return " CROSS JOIN " + rows;
    }

    protected final String fromKeys(List<String> columns) {
        return " FROM (" + keyRows(columns.size()) + ") AS k";
    }

    protected final String matching(List<String> columns) {
        return session.sql(table) + " AS t WHERE "
                + each(columns.size(), " AND ", i -> "t." + quote(columns.get(i)) + " = k.k" + i);
    }

    protected final String ofTable(List<String> columns) {
        return each(columns.size(), ", ", i -> "t." + quote(columns.get(i)));
    }

    protected static String each(int count, String separator, IntFunction<String> part) {
        return IntStream.range(0, count).mapToObj(part).collect(joining(separator));
    }

    protected final String onColumns(List<String> columns) {
        return " ON " + session.sql(table) + columns.stream().map(this::quote).collect(joining(", ", " (", ")"));
    }

    /** Reads a column that was created for times. */
    public @Nullable Instant time(ResultSet row, int column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }

    /** Deletes the rows that have one of the keys in this column. */
    public final void delete(String column, Collection<String> keys) throws SQLException {
        deleteRows(
                deleteByKeys(column),
                JsonMapper.shared()
                        .writeValueAsString(keys.stream().map(List::of).toList()));
    }

    protected String deleteByKeys(String column) {
        return "DELETE FROM " + session.sql(table) + " WHERE " + quote(column) + " IN (SELECT k0"
                + fromKeys(List.of(column)) + ")";
    }

    protected long deleteRows(String delete, Object... arguments) throws SQLException {
        return session.update(delete, arguments);
    }

    /** Deletes about that many of the rows from before the time, and fewer only if there are no more. */
    public long deleteSome(String timeColumn, Instant before, int rows) throws SQLException {
        String old = session.sql(table) + " WHERE " + quote(timeColumn) + " < ?";
        return session.update(
                "DELETE FROM " + old + " AND rowid IN (SELECT rowid FROM " + old + " LIMIT " + rows + ")",
                before,
                before);
    }
}
