package dev.millrace.databases.duckdb.internal.imports;

import org.jspecify.annotations.Nullable;

/**
 * A column of the table that is imported into.
 *
 * @param type DuckDB's name for it
 * @param table null unless it is a built-in one, whose columns have further rules
 */
record ImportedColumn(String name, String type, @Nullable BuiltInImport table) {
    boolean isBuiltIn() {
        return table != null;
    }

    boolean isRequired() {
        return table != null && table.requiresValue(name);
    }

    /** Spaces around a name would start a second series. */
    boolean isTrimmed() {
        return table == BuiltInImport.READINGS;
    }
}
