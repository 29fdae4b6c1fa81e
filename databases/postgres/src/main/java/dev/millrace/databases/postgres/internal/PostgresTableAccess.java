package dev.millrace.databases.postgres.internal;

import dev.millrace.sql.internal.database.RowMerge;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table in PostgreSQL, which may be partitioned, a hypertable or published, and may belong to another role. */
final class PostgresTableAccess extends TableAccess {
    private static final String UNIQUE_VIOLATION = "23505";
    private static final String NOT_IN_PREREQUISITE_STATE = "55000";
    private static final String BY_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off";
    private static final String AS_PLANNED = "SET LOCAL enable_seqscan = DEFAULT; SET LOCAL jit = DEFAULT";
    private static final Duration INDEX_TIMEOUT = Duration.ofHours(6);

    /** The index of a table that others inherit from does not cover their rows. */
    private static final String INDEXES = """
            SELECT indexrelid::regclass::text,
              ARRAY(SELECT attname::text FROM unnest(indkey) WITH ORDINALITY AS part (number, place)
                JOIN pg_attribute ON attrelid = indrelid AND attnum = number WHERE place <= indnkeyatts ORDER BY place),
              indisunique AND indimmediate AND (relkind = 'p' OR NOT relhassubclass),
              EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
            FROM pg_index JOIN pg_class ON pg_class.oid = indrelid
            WHERE indrelid = to_regclass(?) AND indisvalid AND indpred IS NULL AND indexprs IS NULL
            """;

    private static final String MAY_INDEX = """
            SELECT 1 FROM pg_class WHERE oid = to_regclass(?) AND relkind IN ('r', 'p') AND pg_has_role(relowner, 'USAGE')
            """;

    /** The table and its partitions or chunks, where they are ours and nothing would name a deleted row. */
    private static final String WITHOUT_IDENTITY = """
            WITH RECURSIVE family (id) AS (
              SELECT to_regclass(?)::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id)
            SELECT id::regclass::text FROM family JOIN pg_class ON pg_class.oid = id
            WHERE relkind IN ('r', 'p') AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
              AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = id AND indisprimary)
            """;

    PostgresTableAccess(Session session, TableName table) {
        super(session, table);
    }

    @Override
    public List<Session.Existing> columns() throws SQLException {
        return session.query(
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid ="
                        + " to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                row -> new Session.Existing(row.getString(1), row.getString(2)),
                session.sql(table));
    }

    @Override
    public void lockAgainstWriters() throws SQLException {
        session.update("LOCK TABLE " + session.sql(table));
    }

    @Override
    public List<Index> indexes() throws SQLException {
        return session.query(
                INDEXES,
                row -> new Index(
                        row.getString(1),
                        List.of((String[]) row.getArray(2).getArray()),
                        row.getBoolean(3),
                        row.getBoolean(4)),
                session.sql(table));
    }

    /** A view, or a table that we were only allowed to write, is left as it is. */
    @Override
    public void createIndex(boolean unique, List<String> columns) throws SQLException {
        if (session.query(MAY_INDEX, row -> true, session.sql(table)).isEmpty()) {
            return;
        }
        String usual =
                session.query("SHOW statement_timeout", row -> row.getString(1)).get(0);
        limitStatements(Long.toString(INDEX_TIMEOUT.toMillis()));
        int socketTimeout = session.connection().getNetworkTimeout();
        session.connection().setNetworkTimeout(Runnable::run, (int) INDEX_TIMEOUT.toMillis() + socketTimeout);
        try (PreparedStatement unwatched =
                session.statement((unique ? "CREATE UNIQUE INDEX" : "CREATE INDEX") + onColumns(columns))) {
            unwatched.execute();
        } finally {
            if (!session.connection().isClosed()) {
                session.connection().setNetworkTimeout(Runnable::run, socketTimeout);
            }
        }
        limitStatements(usual);
    }

    private void limitStatements(String timeout) throws SQLException {
        session.update("SELECT set_config('statement_timeout', ?, true)", timeout);
    }

    @Override
    public void createIndexOfLongValues(String column) throws SQLException {
        session.update("CREATE INDEX ON " + session.sql(table) + " USING hash (" + quote(column) + ")");
    }

    @Override
    public void dropIndex(Index index) throws SQLException {
        String isIdentity = "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass(?) AND indisreplident";
        if (!session.query(isIdentity, row -> true, index.name()).isEmpty()) {
            identifyByAllColumns(session.sql(table));
        }
        super.dropIndex(index);
    }

    @Override
    public boolean tryInsert(Attempt insert) throws SQLException {
        session.update("SAVEPOINT millrace_insert");
        try {
            if (insert.run()) {
                return true;
            }
        } catch (SQLException e) {
            if (!UNIQUE_VIOLATION.equals(e.getSQLState())) {
                throw e;
            }
        }
        session.update("ROLLBACK TO millrace_insert");
        return false;
    }

    @Override
    protected String keyRows(int width) {
        return "SELECT " + each(width, ", ", i -> "v ->> " + i + " AS k" + i)
                + " FROM jsonb_array_elements(?) AS list (v)";
    }

    /**
     * One probe of the index for each key. The planner has no statistics for a partitioned table until someone analyses
     * it, and might choose to read all of it for every batch.
     */
    @Override
    protected <T> List<T> lookUp(String sql, Collection<List<String>> keys, Session.RowReader<T> reader)
            throws SQLException {
        session.update(BY_INDEX);
        List<T> found = super.lookUp(sql, keys, reader);
        session.update(AS_PLANNED);
        return found;
    }

    @Override
    protected String selectPresent(List<String> columns) {
        return "SELECT k.*" + fromKeys(columns) + ", LATERAL (SELECT FROM " + matching(columns) + " LIMIT 1) AS found";
    }

    /** OFFSET keeps the planner from turning it into another kind of join. */
    @Override
    protected String joinedTo(String rows) {
        return ", LATERAL (SELECT * FROM " + rows + " OFFSET 0) AS t";
    }

    /** By time alone: a row's address repeats in each partition, and a compressed chunk of a hypertable has none. */
    @Override
    public long deleteSome(String timeColumn, Instant before, int rows) throws SQLException {
        String time = quote(timeColumn);
        String old = " FROM " + session.sql(table) + " AS t WHERE " + time + " < ?";
        List<String> last = session.query(
                "SELECT " + time + "::text" + old + " ORDER BY t." + time + " LIMIT 1 OFFSET " + (rows - 1),
                row -> row.getString(1),
                before);
        Object through = last.isEmpty() ? before : last.get(0);
        return changeRows("DELETE" + old + " AND " + time + " <= ?", before, through);
    }

    @Override
    public long changeRows(String statement, Object... arguments) throws SQLException {
        session.update("SAVEPOINT millrace_change");
        try {
            return session.update(statement, arguments);
        } catch (SQLException e) {
            if (!NOT_IN_PREREQUISITE_STATE.equals(e.getSQLState())) {
                throw e;
            }
        }
        // A publication cannot pass on a delete or an update unless the table says what identifies a row.
        session.update("ROLLBACK TO millrace_change");
        for (String member : session.query(WITHOUT_IDENTITY, row -> row.getString(1), session.sql(table))) {
            identifyByAllColumns(member);
        }
        return session.update(statement, arguments);
    }

    private void identifyByAllColumns(String name) throws SQLException {
        session.update("ALTER TABLE " + name + " REPLICA IDENTITY FULL");
    }

    @Override
    public boolean isView() throws SQLException {
        String sql = "SELECT 1 FROM pg_class WHERE oid = to_regclass(?) AND relkind IN ('v', 'm')";
        return !session.query(sql, row -> true, session.sql(table)).isEmpty();
    }

    /** A role that does not own the table could not see to this itself, and could then update no row of one that is published. */
    @Override
    protected String preparation() {
        return " ALTER TABLE " + session.sql(table) + " REPLICA IDENTITY FULL;";
    }

    /** With one probe of the index for each row, as in a look-up. */
    @Override
    public void merge(RowMerge merge, List<@Nullable Object[]> rows) throws SQLException {
        List<Column> columns = merge.columns();
        String values = each(
                columns.size(),
                ", ",
                i -> "CAST(v ->> " + i + " AS "
                        + session.dialect().typeName(columns.get(i).type()) + ") AS "
                        + quote(columns.get(i).name()));
        session.update(BY_INDEX);
        mergeAsJson(
                merge,
                rows,
                "SELECT " + values + " FROM jsonb_array_elements(?) AS list (v) OFFSET 0",
                Object::toString);
        session.update(AS_PLANNED);
    }
}
