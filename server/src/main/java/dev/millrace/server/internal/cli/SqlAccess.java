package dev.millrace.server.internal.cli;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.databases.duckdb.internal.embedded.EmbeddedDatabase;
import dev.millrace.databases.duckdb.internal.embedded.EmbeddedSettings;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.query.JsonResult;
import dev.millrace.server.internal.query.JsonTable;
import dev.millrace.server.internal.query.JsonValues;
import dev.millrace.server.internal.query.SqlRoutes;
import dev.millrace.server.internal.store.HeldDirectory;
import dev.millrace.server.internal.store.RunningNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A command's way to the embedded database, which only one process can have open. */
sealed interface SqlAccess {
    /** Returns whether the result was truncated. */
    boolean query(String sql, QueryLimits limits, JsonTable handler) throws IOException;

    void exportParquet(String sql, Path file) throws IOException;

    /** Returns the number of rows changed. */
    long write(String sql);

    record ThroughNode(RunningNode node) implements SqlAccess {
        @Override
        public boolean query(String sql, QueryLimits limits, JsonTable handler) throws IOException {
            try (InputStream reply = ask(sql, limits, "application/json")) {
                return JsonResult.read(reply, handler);
            }
        }

        @Override
        public void exportParquet(String sql, Path file) throws IOException {
            try (InputStream reply = ask(sql, QueryLimits.CEILING, SqlRoutes.PARQUET)) {
                Files.copy(reply, file, REPLACE_EXISTING);
            }
        }

        private InputStream ask(String sql, QueryLimits limits, String accept) {
            Map<String, Object> body =
                    Map.of("sql", sql, "max_rows", limits.rows(), "timeout", Units.show(limits.time()));
            return new NodeClient(node).open("POST", "/api/sql", body, accept);
        }

        @Override
        public long write(String sql) {
            return new NodeClient(node)
                    .send("POST", "/api/sql/write", Map.of("sql", sql))
                    .path("changed")
                    .asLong();
        }
    }

    record OnFiles(HeldDirectory directory, EmbeddedSettings settings) implements SqlAccess {
        @Override
        public boolean query(String sql, QueryLimits limits, JsonTable handler) throws IOException {
            try (EmbeddedDatabase database = EmbeddedDatabase.openReadOnly(directory.path(), settings)) {
                return database.query(sql, limits).execute(new JsonValues(handler));
            }
        }

        @Override
        public void exportParquet(String sql, Path file) throws IOException {
            try (EmbeddedDatabase database = EmbeddedDatabase.openReadOnly(directory.path(), settings)) {
                database.query(sql, QueryLimits.CEILING).exportParquet(file);
            }
        }

        @Override
        public long write(String sql) {
            try (EmbeddedDatabase database = EmbeddedDatabase.open(directory.path(), settings)) {
                return database.write(sql);
            }
        }
    }
}
