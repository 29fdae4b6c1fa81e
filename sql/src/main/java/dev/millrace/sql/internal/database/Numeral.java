package dev.millrace.sql.internal.database;

/** One value that is bound as a {@link dev.millrace.sql.internal.schema.SqlType#NUMBER}, whatever its parameter's type. */
public record Numeral(Number value) {}
