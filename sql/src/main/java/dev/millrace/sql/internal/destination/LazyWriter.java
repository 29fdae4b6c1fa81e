package dev.millrace.sql.internal.destination;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.database.NodeDatabase;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A writer that the first thread to need it opens, so that starting a node waits for no database. */
public final class LazyWriter implements AutoCloseable {
    private final String name;
    private final SqlSettings settings;
    private final HostNode node;
    private volatile @Nullable SqlWriter opened;
    private boolean closed;

    public LazyWriter(String name, SqlSettings settings, HostNode node) {
        this.name = name;
        this.settings = settings;
        this.node = node;
    }

    public synchronized SqlWriter get() {
        if (closed) {
            throw new MillraceException("the integration is stopping");
        }
        SqlWriter destination = opened;
        if (destination == null) {
            destination = SqlWriter.open(name, settings, () -> node.part(NodeDatabase.class));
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
