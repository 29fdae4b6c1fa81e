package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** An automatic table for messages, beside a template for events. Each passes over the other's records. */
public record TableAndEvents(Rows table, Rows events) implements Rows {
    @Override
    public List<TableName> tables() {
        return Stream.concat(table.tables().stream(), events.tables().stream()).toList();
    }

    @Override
    public void check(Session session) throws SQLException {
        table.check(session);
        events.check(session);
    }

    @Override
    public void open(Session session) throws SQLException {
        table.open(session);
    }

    @Override
    public boolean prepares() {
        return true;
    }

    @Override
    public void prepare(Session session, List<DataRecord> records) throws SQLException {
        table.prepare(session, records);
    }

    @Override
    public void finished() {
        table.finished();
    }

    @Override
    public void write(Session session, List<DataRecord> records) throws SQLException {
        land(session, records);
    }

    @Override
    public List<DataRecord> land(Session session, List<DataRecord> records) throws SQLException {
        List<DataRecord> fresh = table.land(session, records);
        events.write(session, records);
        return fresh;
    }

    @Override
    public Predicate<DataRecord> expired(Session session) throws SQLException {
        return table.expired(session);
    }

    @Override
    public Rows forReplay(ObjIntConsumer<DataRecord> added) {
        return new TableAndEvents(table.forReplay(added), events);
    }
}
