package dev.millrace.sql.internal.history;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.RowLookup;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.rollup.Retention;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Rows for a built-in table, which is created where it is missing. */
public class HistoryRows implements Rows {
    private final Table table;
    private final BiConsumer<DataRecord, List<@Nullable Object[]>> mapping;

    /**
     * Fills one of the built-in tables.
     *
     * @param mapping adds a record's rows, if it has any, to the list; it may be asked more than once
     */
    public HistoryRows(Table table, BiConsumer<DataRecord, List<@Nullable Object[]>> mapping) {
        this.table = table;
        this.mapping = mapping;
    }

    @Override
    public void open(Session session) throws SQLException {
        if (session.create(table)) {
            TableAccess.of(session, table.name()).createTimeIndex("time");
        }
    }

    @Override
    public List<TableName> tables() {
        return List.of(table.name());
    }

    @Override
    public void check(Session session) throws SQLException {
        if (session.exists(table.name())) {
            session.plan(session.insertStatement(table), table.types());
            return;
        }
        Optional<String> lack = session.lacksRights(table.name());
        if (lack.isPresent()) {
            throw new MillraceException(lack.get());
        }
    }

    @Override
    public final void write(Session session, List<DataRecord> records) throws SQLException {
        List<@Nullable Object[]> rows = rowsToAdd(session, records, (record, row) -> true);
        if (!rows.isEmpty()) {
            session.insert(table, rows);
        }
    }

    /** A replay that goes by rows, and not by records, leaves out those that it may not restore. */
    List<@Nullable Object[]> rowsToAdd(
            Session session, List<DataRecord> records, BiPredicate<DataRecord, @Nullable Object[]> restorable)
            throws SQLException {
        List<@Nullable Object[]> rows = new ArrayList<>(records.size());
        records.forEach(record -> mapping.accept(record, rows));
        return rows;
    }

    @Override
    public Predicate<DataRecord> expired(Session session) throws SQLException {
        return Retention.expired(session, table.name());
    }

    /** For a table with ids. {@link MissingReadings} serves the one that has none. */
    @Override
    public HistoryRows forReplay(ObjIntConsumer<DataRecord> added) {
        BiConsumer<DataRecord, List<@Nullable Object[]>> counting = (record, rows) -> {
            int before = rows.size();
            mapping.accept(record, rows);
            added.accept(record, rows.size() - before);
        };
        return new HistoryRows(table, counting) {
            @Override
            List<@Nullable Object[]> rowsToAdd(
                    Session session, List<DataRecord> records, BiPredicate<DataRecord, @Nullable Object[]> restorable)
                    throws SQLException {
                records.forEach(record -> added.accept(record, 0));
                return super.rowsToAdd(
                        session, RowLookup.missing(session, table.name(), "time", "id", records), restorable);
            }
        };
    }
}
