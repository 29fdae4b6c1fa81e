package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.destination.DestinationSpec;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.destination.SqlDestination;

/** {@code to: embedded}. */
public final class BuiltInDuckDestination extends SqlDestination {
    public BuiltInDuckDestination() {
        super(
                new EmbeddedDialect(),
                DestinationSpec.named("Embedded DuckDB", SqlSettings.EMBEDDED)
                        .builtIn()
                        .summary("A table beside the built-in ones")
                        .uri(SqlSettings.EMBEDDED, "The embedded database needs no connection."));
    }
}
