package dev.millrace.sql.internal.database;

import java.sql.Connection;
import java.sql.SQLException;

/** A borrowed connection, and the way to give it back. */
public record Lease(Connection connection, Release release) {
    public interface Release {
        /** A connection is not reusable if its transaction could not be ended. */
        void run(boolean reusable) throws SQLException;
    }

    /** Of a connection that is closed after use. */
    public static Lease unpooled(Connection connection) {
        return new Lease(connection, reusable -> connection.close());
    }
}
