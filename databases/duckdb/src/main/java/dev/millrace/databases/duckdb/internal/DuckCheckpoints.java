package dev.millrace.databases.duckdb.internal;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when a DuckDB file's write-ahead log is folded into it. A checkpoint also closes each table's last row group,
 * so this is what keeps {@linkplain DuckRowGroups row groups} light. DuckDB's own rule cannot: it skips the checkpoint of
 * a transaction that moves a cursor whenever another is open.
 */
final class DuckCheckpoints {
    private static final Logger LOG = LoggerFactory.getLogger(DuckCheckpoints.class);
    private static final long MAX_LOG_BYTES = 64L << 20;

    /** Of the memory limit, the part that large values may take between two checkpoints. */
    private static final int PARTS_OF_MEMORY = 32;

    /** How many checkpoints may be missed before writers have to wait for one. */
    private static final int MAX_MISSED = 3;

    private final Path log;
    private final long logBytesEach;
    private final long largeBytesEach;
    private volatile long largeBytes;
    private int suspensions;

    DuckCheckpoints(Path file, long memoryLimit) {
        this.log = DuckFile.logOf(file);
        // This bounds what is not weighed, such as values that a statement makes.
        this.logBytesEach = Math.min(MAX_LOG_BYTES, memoryLimit / 8);
        this.largeBytesEach = memoryLimit / PARTS_OF_MEMORY;
    }

    /** Whether 2,048 values of this length, which DuckDB reads together, would weigh more than a row group should. */
    boolean isLarge(int length) {
        return length > largeBytesEach / DuckRowGroups.VECTOR_ROWS;
    }

    /** Commits one at a time, as DuckDB would anyway. So whoever holds this monitor sees the log end in a whole commit. */
    synchronized void commit(Connection connection, long largeBytesWritten) throws SQLException {
        execute(connection, "COMMIT");
        largeBytes += largeBytesWritten;
        if (largeBytes >= largeBytesEach || logBytes() >= logBytesEach) {
            attempt(connection);
        }
    }

    long logBytes() {
        return log.toFile().length();
    }

    /** Whether a transaction with that many bytes of large values would end its row group. */
    boolean isDueWith(long largeBytesWritten) {
        return largeBytesWritten > 0 && largeBytes + largeBytesWritten >= largeBytesEach;
    }

    boolean isOverdue() {
        return largeBytes >= MAX_MISSED * largeBytesEach;
    }

    /** Nothing is lost if it fails, so it throws nothing. An error has invalidated the database, as the next use finds. */
    synchronized void attempt(Connection connection) {
        if (suspensions > 0) {
            return;
        }
        try {
            execute(connection, "CHECKPOINT");
            largeBytes = 0;
        } catch (SQLException e) {
            // An update keeps checkpoints off until it is committed, and every older reader has ended.
            if (!String.valueOf(e.getMessage()).contains("other write transactions")) {
                LOG.warn("A checkpoint of {} failed: {}", log, DuckFaults.of(e).message());
            }
        }
    }

    /** Until {@link #resume}, the file's blocks stay as they are, and its log only grows. */
    synchronized void suspend(Connection connection, long toleratedLogBytes) {
        if (logBytes() > toleratedLogBytes) {
            attempt(connection);
        }
        suspensions++;
    }

    synchronized void resume() {
        suspensions--;
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
