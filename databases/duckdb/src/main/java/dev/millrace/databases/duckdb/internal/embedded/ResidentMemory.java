package dev.millrace.databases.duckdb.internal.embedded;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.BooleanSupplier;

/** The memory that a process really has, as Linux counts it. DuckDB's own count leaves out much, such as a median's. */
final class ResidentMemory {
    private static final String FIELD = "RssAnon:";

    /** What DuckDB and a JVM need beside the memory that DuckDB counts. */
    static final long OVERHEAD = 256L << 20;

    private ResidentMemory() {}

    /** In bytes. It is 0 for a process that has ended, and on other systems. */
    static long of(long pid) {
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
    static BooleanSupplier alarm(Connection connection, long memoryLimit) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet used =
                        statement.executeQuery("SELECT sum(memory_usage_bytes)::BIGINT FROM duckdb_memory()")) {
            used.next();
            long most = besideTheHeap() - used.getLong(1) + memoryLimit + Math.max(OVERHEAD, memoryLimit / 2);
            return () -> besideTheHeap() > most;
        }
    }

    private static long besideTheHeap() {
        return of(ProcessHandle.current().pid()) - Runtime.getRuntime().totalMemory();
    }
}
