package dev.millrace.databases.duckdb.internal;

import java.sql.SQLException;
import java.util.function.DoubleSupplier;

/** What every session of DuckDB can tell of its statement. */
public interface DuckProgress {
    /** Call it outside a transaction. Any thread may then ask what part of the running statement is done, from 0 to 1. */
    DoubleSupplier followProgress() throws SQLException;
}
