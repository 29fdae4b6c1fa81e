package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The table, beside an automatic one, that keeps the messages which that could not take. */
public final class Rejects {
    public static final List<Column> COLUMNS = List.of(
            new Column("_mqb_id", SqlType.TEXT),
            new Column("_mqb_source", SqlType.TEXT),
            new Column("_mqb_metadata", SqlType.JSON),
            new Column("time", SqlType.TIME),
            new Column("reason", SqlType.TEXT),
            new Column("code", SqlType.TEXT),
            new Column("payload", SqlType.TEXT),
            new Column("is_base64", SqlType.BOOLEAN));

    private Rejects() {}

    public static TableName beside(TableName table) {
        return new TableName(table.schema(), SnakeCaseNames.asciiShorten(table.name() + "_rejects"));
    }

    static void add(Session session, TableName table, DataRecord record, Fault fault) throws SQLException {
        Message message = (Message) record.entry();
        Table rejects = new Table(beside(table), COLUMNS);
        if (session.create(rejects)) {
            // Its id may be what was too long for the table's own index.
            TableAccess.of(session, rejects.name()).createIndexOfLongValues(Stamp.MQB_ID.column());
        }
        MergeKey key = MergeKey.of(message);
        PayloadText payload = PayloadText.of(message.payload());
        String same = "SELECT 1 FROM " + session.sql(rejects.name())
                + " WHERE _mqb_id = ? AND _mqb_source = ? AND payload = ? AND is_base64 = ? AND reason LIKE ? LIMIT 1";
        if (!session.query(
                        same,
                        row -> true,
                        key.id(),
                        key.source(),
                        payload.text(),
                        payload.base64(),
                        which(record) + "%")
                .isEmpty()) {
            return;
        }
        session.executeEach(
                session.insertStatement(rejects),
                rejects.types(),
                Collections.singletonList(row(record, key, payload, fault.message(), fault.code())));
    }

    /** The values of the {@link #COLUMNS}, for a destination that has no such table. */
    public static @Nullable Object[] row(DataRecord record, String reason, @Nullable String code) {
        Message message = (Message) record.entry();
        return row(record, MergeKey.of(message), PayloadText.of(message.payload()), reason, code);
    }

    private static @Nullable Object[] row(
            DataRecord record, MergeKey key, PayloadText payload, String reason, @Nullable String code) {
        Message message = (Message) record.entry();
        return new @Nullable Object[] {
            key.id(),
            key.source(),
            Stamp.metadata(message),
            Instant.ofEpochMilli(message.time()),
            Storable.text(which(record) + reason),
            code,
            payload.text(),
            payload.base64()
        };
    }

    private static String which(DataRecord record) {
        return record.index() == DataRecord.WHOLE ? "" : "record " + record.index() + ": ";
    }
}
