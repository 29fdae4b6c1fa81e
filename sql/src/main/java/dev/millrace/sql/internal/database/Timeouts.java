package dev.millrace.sql.internal.database;

import java.time.Duration;

/**
 * How long to wait for a database.
 *
 * @param pool for a connection to become free
 * @param connect for a new connection
 * @param socket for any answer
 * @param query for a statement or a lock
 */
public record Timeouts(Duration pool, Duration connect, Duration socket, Duration query) {
    /** Rounded up, since to a driver zero means for ever. */
    public static int seconds(Duration timeout) {
        return (int) timeout.plusMillis(999).toSeconds();
    }
}
