/** Loads CSV, JSON Lines and Parquet files into the embedded database. Start reading at {@code Importer}. */
@NullMarked
package dev.millrace.databases.duckdb.internal.imports;

import org.jspecify.annotations.NullMarked;
