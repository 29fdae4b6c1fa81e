package dev.millrace.sql.internal.database;

import java.sql.Connection;
import java.sql.SQLException;

/** Opens connections under one login. Those of sources that are equal can stand in for each other. */
public interface ConnectionSource {
    /**
     * A new connection, and how many may be open at once by what its server said.
     *
     * @param serverLimit under all logins together
     * @param loginLimit under this one
     */
    record Opened(Connection connection, int serverLimit, int loginLimit) {}

    Opened open() throws SQLException;

    /** Whether {@link #open} failed because the server as a whole has no room for another client. */
    default boolean isServerFull(SQLException refusal) {
        return false;
    }
}
