package dev.millrace.databases.duckdb.internal.imports;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The table {@code millrace_imports}. Its rows commit with those that they stand for. */
final class ImportLedger {
    private static final Table TABLE = new Table(
            TableName.of("millrace_imports"),
            List.of(
                    new Column("time", SqlType.TIME),
                    new Column("table_name", SqlType.TEXT),
                    new Column("file", SqlType.TEXT),
                    new Column("sha256", SqlType.TEXT),
                    new Column("row_count", SqlType.BIGINT)));

    private ImportLedger() {}

    /** A table that was dropped no longer has what was imported into it. */
    static void open(Session session, TableName table) throws SQLException {
        session.create(TABLE);
        if (!session.exists(table)) {
            session.update("DELETE FROM " + session.sql(TABLE.name()) + " WHERE table_name = ?", key(table));
        }
    }

    static void requireNew(Session session, TableName table, List<ImportFile> files) throws SQLException {
        Map<String, String> seen = new HashMap<>();
        for (ImportFile file : files) {
            String twin = seen.put(file.sha256(), file.name());
            if (twin != null) {
                throw repeated(file, "is the same as " + quote(twin));
            }
            List<String> earlier = session.query(
                    "SELECT epoch_ms(time), file FROM " + session.sql(TABLE.name())
                            + " WHERE table_name = ? AND sha256 = ? ORDER BY time DESC",
                    row -> "was already imported into " + key(table) + " before, at "
                            + Instant.ofEpochMilli(row.getLong(1)).truncatedTo(ChronoUnit.SECONDS) + " and as "
                            + quote(row.getString(2)),
                    key(table),
                    file.sha256());
            if (!earlier.isEmpty()) {
                throw repeated(file, earlier.get(0));
            }
        }
    }

    private static ConflictException repeated(ImportFile file, String how) {
        return new ConflictException(
                quote(file.name()) + " " + how + ". Nothing was imported. --force adds its rows once more.");
    }

    static void add(Session session, ImportOrder order, ImportFile file, long rows) throws SQLException {
        session.update(
                session.insertStatement(TABLE), order.time(), key(order.table()), file.name(), file.sha256(), rows);
    }

    private static String key(TableName table) {
        boolean usual = table.schema() == null || table.schema().equalsIgnoreCase("main");
        return ((usual ? "" : table.schema() + ".") + table.name()).toLowerCase(Locale.ROOT);
    }
}
