package dev.millrace.databases.duckdb.internal.embedded;

import java.io.Serializable;

/** A column of a query's result, with its type as DuckDB names it. */
public record ResultColumn(String name, String type) implements Serializable {}
