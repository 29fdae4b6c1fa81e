package dev.millrace.databases.sqlite.internal;

import dev.millrace.core.internal.destination.DestinationSpec;
import dev.millrace.sql.internal.destination.SqlDestination;

/** {@code to: sqlite:///}. */
public final class SqliteDestination extends SqlDestination {
    public SqliteDestination() {
        super(
                SqliteDialect.INSTANCE,
                DestinationSpec.named("SQLite", SqliteDialect.SCHEME)
                        .summary("A file on the node")
                        .uri("sqlite:///iot.db", "Three slashes for a relative path, four for an absolute one."));
    }

    /** A path is no secret, though it may look like a login. */
    @Override
    public String redact(String uri) {
        return uri.contains(":///") && !uri.contains("?") ? uri : super.redact(uri);
    }
}
