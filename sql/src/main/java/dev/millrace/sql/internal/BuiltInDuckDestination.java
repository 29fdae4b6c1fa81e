package dev.millrace.sql.internal;

import dev.millrace.core.internal.destination.DestinationSpec;

/** {@code to: embedded}. */
public final class BuiltInDuckDestination extends SqlDestination {
    public BuiltInDuckDestination() {
        super(DestinationSpec.named("Embedded DuckDB", SqlSettings.EMBEDDED)
                .builtIn()
                .summary("A table beside the built-in ones")
                .uri(SqlSettings.EMBEDDED, "The embedded database needs no connection."));
    }
}
