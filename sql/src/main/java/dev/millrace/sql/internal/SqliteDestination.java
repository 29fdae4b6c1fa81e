package dev.millrace.sql.internal;

import dev.millrace.core.internal.destination.DestinationSpec;

/** {@code to: sqlite:///}. */
public final class SqliteDestination extends SqlDestination {
    public SqliteDestination() {
        super(DestinationSpec.named("SQLite", "sqlite")
                .summary("A file on the node")
                .uri("sqlite:///iot.db", "Three slashes for a relative path, four for an absolute one."));
    }

    /** A path is no secret, though it may look like a login. */
    @Override
    public String redact(String uri) {
        return uri.contains(":///") && !uri.contains("?") ? uri : super.redact(uri);
    }
}
