package dev.millrace.sql.internal;

import dev.millrace.core.internal.destination.DestinationSpec;

/** {@code to: duckdb:///}. */
public final class DuckDestination extends SqlDestination {
    public DuckDestination() {
        super(DestinationSpec.named("DuckDB file", "duckdb")
                .summary("A file on the node")
                .uri("duckdb:///iot.duckdb", "Three slashes for a relative path, four for an absolute one."));
    }

    /** A path is no secret, though it may look like a login. */
    @Override
    public String redact(String uri) {
        return uri.contains(":///") && !uri.contains("?") ? uri : super.redact(uri);
    }
}
