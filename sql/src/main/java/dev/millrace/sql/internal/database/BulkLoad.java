package dev.millrace.sql.internal.database;

import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows on their way into one table by a database's bulk path. Until it is finished, its connection does nothing else. */
public interface BulkLoad {
    void add(List<@Nullable Object[]> rows) throws SQLException;

    /** Throws for any row that was refused, and frees the connection in either case. */
    void finish() throws SQLException;
}
