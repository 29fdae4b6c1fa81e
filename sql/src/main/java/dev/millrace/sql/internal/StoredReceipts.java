package dev.millrace.sql.internal;

import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.sql.internal.database.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Receipts as rows of {@code millrace_cursors}, so that a role needs no further table and no further grant. */
public final class StoredReceipts implements Receipts {
    private static final int KEYS_AT_A_TIME = 500;

    private final Session session;
    private final String table;

    /** Carries a failure through the caller's rules, which know nothing of SQL. */
    private static final class Uncaught extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final SQLException failure;

        Uncaught(SQLException failure) {
            super(failure);
            this.failure = failure;
        }
    }

    private StoredReceipts(Session session) {
        this.session = session;
        this.table = session.sql(CursorTable.NAME);
    }

    /** Runs the work inside the session's transaction. */
    public static <T> T in(Session session, Function<Receipts, T> work) throws SQLException {
        try {
            return work.apply(new StoredReceipts(session));
        } catch (Uncaught e) {
            throw e.failure;
        }
    }

    @Override
    public boolean areKept() {
        return true;
    }

    @Override
    public Map<String, String> find(String owner, Collection<String> keys) {
        Map<String, String> found = new HashMap<>();
        for (List<String> some : parts(keys)) {
            String sql = "SELECT source_partition, source_position FROM " + table + among(some);
            run(same -> same.query(sql, row -> Map.entry(row.getString(1), row.getString(2)), arguments(owner, some)))
                    .forEach(row -> found.put(row.getKey(), row.getValue()));
        }
        return found;
    }

    @Override
    public Map<String, String> all(String owner) {
        String sql = "SELECT source_partition, source_position FROM " + table + " WHERE pipeline = ?";
        Map<String, String> found = new HashMap<>();
        run(same -> same.query(sql, row -> Map.entry(row.getString(1), row.getString(2)), owner))
                .forEach(row -> found.put(row.getKey(), row.getValue()));
        return found;
    }

    @Override
    public List<String> positionsOf(String cursorId) {
        String sql = "SELECT source_position FROM " + table + " WHERE pipeline = ? AND source_position <> ''";
        return run(same -> same.query(sql, row -> row.getString(1), cursorId));
    }

    @Override
    public void put(String owner, Map<String, String> texts) {
        String row = "(?, ?, ?, 0, " + CursorTable.FORMAT + ")";
        for (List<Map.Entry<String, String>> some : parts(texts.entrySet())) {
            List<String> arguments = new ArrayList<>();
            some.forEach(text -> arguments.addAll(List.of(owner, text.getKey(), text.getValue())));
            String insert = "INSERT INTO " + table + " VALUES " + row + (", " + row).repeat(some.size() - 1);
            String sql = session.dialect().orUpdate(insert, List.of("pipeline", "source_partition"), "source_position");
            run(same -> same.update(sql, arguments.toArray()));
        }
    }

    @Override
    public void remove(String owner, Collection<String> keys) {
        for (List<String> some : parts(keys)) {
            run(same -> same.update("DELETE FROM " + table + among(some), arguments(owner, some)));
        }
    }

    private static String among(List<String> keys) {
        return " WHERE pipeline = ? AND source_partition IN (?" + ", ?".repeat(keys.size() - 1) + ")";
    }

    private static Object[] arguments(String owner, List<String> keys) {
        return Stream.concat(Stream.of(owner), keys.stream()).toArray();
    }

    private static <T> List<List<T>> parts(Collection<T> items) {
        List<T> all = List.copyOf(items);
        List<List<T>> parts = new ArrayList<>();
        for (int from = 0; from < all.size(); from += KEYS_AT_A_TIME) {
            parts.add(all.subList(from, Math.min(all.size(), from + KEYS_AT_A_TIME)));
        }
        return parts;
    }

    private <T> T run(SqlWriter.Task<T> task) {
        try {
            return task.run(session);
        } catch (SQLException e) {
            throw new Uncaught(e);
        }
    }
}
