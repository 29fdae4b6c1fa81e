/** The DuckDB database in the data directory, and users' confined access to it. */
@NullMarked
package dev.millrace.databases.duckdb.internal.embedded;

import org.jspecify.annotations.NullMarked;
