package dev.millrace.sql.internal.history;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.RowLookup;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.ObjIntConsumer;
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
    public void write(Session session, List<DataRecord> records) throws SQLException {
        List<@Nullable Object[]> rows = new ArrayList<>(records.size());
        records.forEach(record -> mapping.accept(record, rows));
        if (!rows.isEmpty()) {
            session.insert(table, rows);
        }
    }

    /** For a table with ids. {@link MissingReadings} serves the one that has none. */
    @Override
    public Rows forReplay(ObjIntConsumer<DataRecord> added) {
        BiConsumer<DataRecord, List<@Nullable Object[]>> counting = (record, rows) -> {
            int before = rows.size();
            mapping.accept(record, rows);
            added.accept(record, rows.size() - before);
        };
        return new HistoryRows(table, counting) {
            @Override
            public void write(Session session, List<DataRecord> records) throws SQLException {
                records.forEach(record -> added.accept(record, 0));
                super.write(session, RowLookup.missing(session, table.name(), "time", "id", records));
            }
        };
    }
}
