package dev.millrace.databases.duckdb.internal;

import java.util.function.DoubleSupplier;
import java.sql.SQLException;

/** What every session of DuckDB can tell of its statement. */
public interface DuckProgress {
    /** Call it outside a transaction. Any thread may then ask what part of the running statement is done, from 0 to 1. */
    DoubleSupplier followProgress() throws SQLException;
}
