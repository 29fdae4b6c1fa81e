package dev.millrace.databases.duckdb.internal.replica;

import dev.millrace.databases.duckdb.internal.TransactionTap;
import java.sql.SQLException;

/** Guards a member's database that was opened without its cluster. */
final class StoppedMemberTap implements TransactionTap {
    @Override
    public void committing() throws SQLException {
        throw new SQLException("this is the database of a cluster's member, and changes only through the cluster."
                + " Start Millrace here first, or run the command on a member that runs");
    }
}
