package dev.millrace.sql.internal.automatic;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.sql.internal.automatic.ColumnMap.Mapping;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.Dialect;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates and alters one table, which other writers may be altering too. Each change is made in a transaction of its own,
 * under the table's lock, after reading the table and its map again.
 */
final class GrowingTable {
    private static final Logger LOG = LoggerFactory.getLogger(GrowingTable.class);

    private final TableName name;
    private final Origin origin;
    private final ColumnMap map;
    private final Set<String> unwidenable = new HashSet<>();
    private @Nullable Layout layout;

    /** The column stays as it is. Thrown, because a failed statement spoils its transaction. */
    private static final class NotWidened extends SQLException {
        private static final long serialVersionUID = 1L;

        NotWidened(@Nullable String reason) {
            super(reason);
        }
    }

    GrowingTable(TableName name, Origin origin) {
        this.name = name;
        this.origin = origin;
        this.map = new ColumnMap(name);
    }

    Layout layout() {
        return requireNonNull(layout, "The table was not opened");
    }

    /** Throws if this role could not create or fill the table. */
    void check(Session session) throws SQLException {
        if (lacksSchema(session)) {
            if (session.dialect() == Dialect.POSTGRESQL
                    && !session.query(
                                    "SELECT has_database_privilege(current_database(), 'CREATE')",
                                    row -> row.getBoolean(1))
                            .get(0)) {
                throw new MillraceException("this role may not create the schema " + name.schema());
            }
            return;
        }
        for (TableName table : List.of(name, map.name())) {
            Optional<String> lack = session.lacksRights(table);
            if (lack.isPresent()) {
                throw new MillraceException(lack.get());
            }
        }
    }

    /** Creates whatever is missing, inside the caller's transaction. */
    void open(Session session) throws SQLException {
        lock(session);
        if (lacksSchema(session)) {
            session.lock("schemas");
            String schema = requireNonNull(name.schema());
            session.update("CREATE SCHEMA IF NOT EXISTS " + Dialect.identifier(schema));
        }
        map.create(session);
        unwidenable.clear();
        layout = read(session, true);
        apply(session, layout.grow(List.of()));
    }

    private boolean lacksSchema(Session session) throws SQLException {
        if (name.schema() == null) {
            return false;
        }
        String sql = session.dialect() == Dialect.POSTGRESQL
                ? "SELECT 1 FROM pg_namespace WHERE nspname = ?"
                : "SELECT 1 FROM duckdb_schemas() WHERE database_name = current_database() AND lower(schema_name) = lower(?)";
        return session.query(sql, row -> true, name.schema()).isEmpty();
    }

    /** By the name alone, since one writer may spell out the schema that another leaves to its connection. */
    void lock(Session session) throws SQLException {
        session.lock(name.name());
    }

    /** Gives each value of the rows its column, first altering the table if it must. Call it outside a transaction. */
    void makeRoom(Session session, List<Row> rows) throws SQLException {
        while (!layout().place(rows, unwidenable)) {
            try {
                session.transaction(() -> alter(session, rows));
            } catch (NotWidened e) {
                LOG.info(
                        "A column of {} keeps its integers, and fractions go beside it: {}",
                        name.name(),
                        e.getMessage());
            }
        }
    }

    private void alter(Session session, List<Row> rows) throws SQLException {
        lock(session);
        layout = read(session, true);
        Optional<Slot> narrow = layout.tooNarrow(rows, unwidenable);
        if (narrow.isPresent()) {
            widen(session, narrow.get().name());
            layout = read(session, false);
        } else {
            apply(session, layout.grow(rows));
        }
    }

    /** Whether another writer has widened a column since we looked. */
    boolean wasWidened(Session session) throws SQLException {
        return layout().wasWidenedIn(read(session, false));
    }

    /** With {@code tidy}, the columns that a user has dropped or renamed leave the map. */
    private Layout read(Session session, boolean tidy) throws SQLException {
        Dialect dialect = session.dialect();
        Map<String, Mapping> mappings = new HashMap<>();
        map.read(session).forEach(mapping -> mappings.put(mapping.column(), mapping));
        List<Slot> mapped = new ArrayList<>();
        List<Slot> others = new ArrayList<>();
        for (Session.Existing column : columns(session)) {
            int position = mapped.size() + others.size();
            ColumnType type = ColumnType.declared(column.typeName(), dialect);
            Mapping mapping = mappings.remove(column.name());
            if (mapping == null) {
                others.add(new Slot(column.name(), null, type, false, position));
                continue;
            }
            // SQLite's declared types say too little, and no database's says that text is Base64.
            ColumnType intended = ColumnType.of(mapping.kind(), dialect);
            boolean byMap = mapping.key() == null
                    || mapping.kind() == Kind.BASE64
                    || (dialect == Dialect.SQLITE && type.kind() != Kind.DECIMAL);
            // A sibling that a user gave another type is no longer safe for the values that it was made for.
            if (byMap || !mapping.sibling() || type.equals(intended)) {
                mapped.add(
                        new Slot(column.name(), mapping.key(), byMap ? intended : type, mapping.sibling(), position));
            } else {
                others.add(new Slot(column.name(), null, type, false, position));
                mappings.put(column.name(), mapping);
            }
        }
        if (tidy) {
            for (String gone : mappings.keySet()) {
                map.remove(session, gone);
            }
        }
        return new Layout(dialect, origin, mapped, others);
    }

    private List<Session.Existing> columns(Session session) throws SQLException {
        Session.RowReader<Session.Existing> reader = row -> new Session.Existing(row.getString(1), row.getString(2));
        return switch (session.dialect()) {
            case POSTGRESQL ->
                session.query(
                        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid ="
                                + " to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                        reader,
                        session.sql(name));
            case SQLITE -> session.query("SELECT name, type FROM pragma_table_xinfo(?)", reader, name.name());
            case DUCKDB -> session.exists(name) ? session.columns(name) : List.of();
        };
    }

    private void apply(Session session, Layout.Growth growth) throws SQLException {
        List<String> definitions = growth.created().stream()
                .map(slot -> Dialect.identifier(slot.name()) + " " + slot.kind().typeName(session.dialect()))
                .toList();
        boolean isNew = definitions.size() == layout().width();
        if (isNew) {
            session.update("CREATE TABLE " + session.sql(name) + " (" + String.join(", ", definitions) + ")");
        } else {
            for (String definition : definitions) {
                session.update("ALTER TABLE " + session.sql(name) + " ADD COLUMN " + definition);
            }
        }
        map.add(session, growth.claimed());
        Map<Stamp, Slot> stamps = layout().stamps();
        if (isNew && origin.merges()) {
            MergeIndex.createInNewTable(TableAccess.of(session, name));
        }
        if (growth.created().contains(stamps.get(Stamp.TIME))) {
            TableAccess.of(session, name).createIndex(false, List.of(Stamp.TIME.column()));
        }
    }

    private void widen(Session session, String column) throws SQLException {
        String table = session.sql(name);
        if (session.dialect() == Dialect.POSTGRESQL) {
            // Or a writer could commit an unsafe integer after we have looked for one.
            session.update("LOCK TABLE " + table);
        }
        String quoted = Dialect.identifier(column);
        try {
            String unsafe = String.format(
                    Locale.ROOT,
                    "SELECT 1 FROM %s WHERE %s NOT BETWEEN -%d AND %3$d LIMIT 1",
                    table,
                    quoted,
                    Value.MAX_SAFE_INTEGER);
            if (!session.query(unsafe, row -> true).isEmpty()) {
                throw new SQLException("it holds one that a double would round");
            }
            // SQLite cannot change a column's type, and need not: any column takes a fraction.
            if (session.dialect() != Dialect.SQLITE) {
                session.update("ALTER TABLE " + table + " ALTER COLUMN " + quoted + " TYPE "
                        + Kind.DOUBLE.typeName(session.dialect()));
            }
        } catch (SQLException e) {
            // A view or an index may be in the way, or rewriting the table may take too long. None of that will pass.
            unwidenable.add(column);
            throw new NotWidened(column + ": " + e.getMessage());
        }
        map.retype(session, column, Kind.DOUBLE);
    }
}
