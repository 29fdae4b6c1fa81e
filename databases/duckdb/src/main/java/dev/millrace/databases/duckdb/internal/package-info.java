/** DuckDB files: opening, writing and checkpointing them. */
@NullMarked
package dev.millrace.databases.duckdb.internal;

import org.jspecify.annotations.NullMarked;
