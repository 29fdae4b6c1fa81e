package dev.millrace.databases.duckdb.internal;

import dev.millrace.core.internal.destination.DestinationSpec;
import dev.millrace.sql.internal.destination.SqlDestination;

/** {@code to: duckdb:///}. */
public final class DuckDestination extends SqlDestination {
    public DuckDestination() {
        super(
                DuckDialect.INSTANCE,
                DestinationSpec.named("DuckDB file", DuckDialect.SCHEME)
                        .summary("A file on the node")
                        .uri("duckdb:///iot.duckdb", "Three slashes for a relative path, four for an absolute one."));
    }

    /** A path is no secret, though it may look like a login. */
    @Override
    public String redact(String uri) {
        return uri.contains(":///") && !uri.contains("?") ? uri : super.redact(uri);
    }
}
