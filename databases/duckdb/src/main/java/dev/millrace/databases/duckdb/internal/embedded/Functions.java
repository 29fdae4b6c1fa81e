package dev.millrace.databases.duckdb.internal.embedded;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What users' statements may call. Turning off external access is not enough: the database's own file stays readable,
 * and opening it a second time would release this process's lock on it.
 */
final class Functions {
    /** The table functions that neither touch a file nor run text as SQL. */
    static final Set<String> HARMLESS_TABLES = Set.of(
            "range",
            "generate_series",
            "unnest",
            "repeat",
            "repeat_row",
            "json_each",
            "json_tree",
            "pg_timezone_names",
            "icu_calendar_names",
            "pragma_database_size",
            "pragma_table_info",
            "pragma_version",
            "duckdb_columns",
            "duckdb_constraints",
            "duckdb_functions",
            "duckdb_indexes",
            "duckdb_keywords",
            "duckdb_memory",
            "duckdb_schemas",
            "duckdb_sequences",
            "duckdb_tables",
            "duckdb_types",
            "duckdb_views");

    /** With the harmless ones, this covers every table function; a test holds it to DuckDB's own list. */
    private static final Pattern GUARDED = Pattern.compile(
            "(?:read|parquet|arrow|duckdb|pragma|test|enable|disable)_.*|glob|sniff_csv|query|query_table|summary|seq_scan"
                    + "|(?:force_)?checkpoint|which_secret|truncate_duckdb_logs|histogram_values"
                    + "|json_execute_serialized_sql|json_serialize_plan|write_log|sleep_ms");

    private Functions() {}

    static boolean isGuarded(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        return !HARMLESS_TABLES.contains(lower) && GUARDED.matcher(lower).matches();
    }

    /** DuckDB reads a file when its name stands where a table's would. */
    static boolean namesOurFile(String text) {
        return text.toLowerCase(Locale.ROOT).contains(".duckdb");
    }
}
