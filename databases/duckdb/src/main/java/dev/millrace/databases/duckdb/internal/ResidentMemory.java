package dev.millrace.databases.duckdb.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.BooleanSupplier;

/** The memory that a process really has, as Linux counts it. DuckDB's own count leaves out much, such as a median's. */
public final class ResidentMemory {
    private static final String FIELD = "RssAnon:";

    /** What DuckDB and a JVM need beside the memory that DuckDB counts. */
    public static final long OVERHEAD = 256L << 20;

    private ResidentMemory() {}

    /** In bytes. It is 0 for a process that has ended, and on other systems. */
    public static long of(long pid) {
        try {
            return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                    .filter(line -> line.startsWith(FIELD))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                    .sum();
        } catch (IOException e) {
            return 0;
        }
    }

    /** Tells whether work that begins now, in this process, has taken DuckDB well beyond its limit. */
    public static BooleanSupplier alarm(Connection connection, long memoryLimit) throws SQLException {
        long most = ceiling(connection, memoryLimit);
        return () -> besideTheHeap() > most;
    }

    /** What {@link #besideTheHeap} may reach before such work is too large. */
    private static long ceiling(Connection connection, long memoryLimit) throws SQLException {
        long counted = countedBy(connection);
        return besideTheHeap() - counted + memoryLimit + Math.max(OVERHEAD, memoryLimit / 2);
    }

    /** The bytes that DuckDB itself holds against its limit. */
    static long countedBy(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet used =
                        statement.executeQuery("SELECT sum(memory_usage_bytes)::BIGINT FROM duckdb_memory()")) {
            used.next();
            return used.getLong(1);
        }
    }

    private static long besideTheHeap() {
        return of(ProcessHandle.current().pid()) - Runtime.getRuntime().totalMemory();
    }
}
