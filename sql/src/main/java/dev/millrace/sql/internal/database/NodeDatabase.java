package dev.millrace.sql.internal.database;

import java.nio.file.Path;
import java.time.Duration;

/** The database that a node keeps in its data directory. */
public interface NodeDatabase {
    /** The database for an integration to write. Closing that leaves this open. */
    SqlDatabase asDestination(Duration queryTimeout);

    /** Whether the file is this database or the control store beside it, which no integration may open. */
    boolean isNodesOwn(Path file);
}
