package dev.millrace.databases.mysql.internal;

import dev.millrace.sql.internal.database.BulkLoad;
import dev.millrace.sql.internal.database.Numeral;
import dev.millrace.sql.internal.database.Watchdog;
import dev.millrace.sql.internal.schema.SqlType;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bulk path: INSERT statements of many rows. LOAD DATA LOCAL would be somewhat faster, but it turns errors into
 * warnings, and a client that allows it lets the server ask for files.
 */
final class MysqlInserts implements BulkLoad {
    private static final int MAX_ROWS = 2000;
    private static final int MAX_BYTES = 2 << 20;

    private final MysqlSession session;
    private final String head;
    private final String parameters;
    private final List<SqlType> types;
    private final long maxBytes;
    private final List<@Nullable Object[]> waiting = new ArrayList<>();
    private long bytes;

    MysqlInserts(MysqlSession session, String target, List<SqlType> types) throws SQLException {
        this.session = session;
        this.head = "INSERT INTO " + target + " VALUES ";
        this.parameters = "(?" + ",?".repeat(types.size() - 1) + ")";
        this.types = types;
        this.maxBytes = Math.min(MAX_BYTES, session.packetLimit() / 2);
    }

    @Override
    public void add(List<@Nullable Object[]> rows) throws SQLException {
        for (@Nullable Object[] row : rows) {
            long size = 0;
            for (Object value : row) {
                size += MysqlValues.mostBytes(value);
            }
            if (bytes + size > maxBytes || waiting.size() == MAX_ROWS) {
                finish();
            }
            waiting.add(row);
            bytes += size;
            if (size > maxBytes) {
                finish();
            }
        }
    }

    /** Sends the rows that wait. */
    @Override
    public void finish() throws SQLException {
        if (waiting.isEmpty()) {
            return;
        }
        String sql = head + parameters + ("," + parameters).repeat(waiting.size() - 1);
        try (PreparedStatement statement = session.connection().prepareStatement(sql);
                Watchdog ignored = session.watch(statement)) {
            int index = 1;
            for (@Nullable Object[] row : waiting) {
                for (int i = 0; i < row.length; i++) {
                    if (row[i] instanceof Numeral number) {
                        session.bind(statement, index++, SqlType.NUMBER, number.value());
                    } else {
                        session.bind(statement, index++, types.get(i), row[i]);
                    }
                }
            }
            session.changed(statement.executeUpdate());
        } finally {
            waiting.clear();
            bytes = 0;
        }
    }
}
