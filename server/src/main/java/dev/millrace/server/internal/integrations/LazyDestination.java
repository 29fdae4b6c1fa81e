package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.server.internal.query.Embedded;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A SQL destination that the first thread to need it opens, so that starting a node waits for no database. */
final class LazyDestination implements AutoCloseable {
    private final String name;
    private final SqlSettings settings;
    private final Embedded embedded;
    private volatile @Nullable SqlWriter opened;
    private boolean closed;

    LazyDestination(String name, SqlSettings settings, Embedded embedded) {
        this.name = name;
        this.settings = settings;
        this.embedded = embedded;
    }

    synchronized SqlWriter get() {
        if (closed) {
            throw new MillraceException("the integration is stopping");
        }
        SqlWriter destination = opened;
        if (destination == null) {
            destination = SqlWriter.open(name, settings, embedded::get);
            opened = destination;
        }
        return destination;
    }

    /** Never waits. */
    Optional<SqlWriter> ifOpen() {
        return Optional.ofNullable(opened);
    }

    @Override
    public synchronized void close() {
        closed = true;
        ifOpen().ifPresent(SqlWriter::close);
    }
}
