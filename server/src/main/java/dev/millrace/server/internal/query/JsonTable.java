package dev.millrace.server.internal.query;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes a query's result as the API gives it. */
public interface JsonTable {
    /** A column, with its type as DuckDB names it. */
    record Heading(String name, String type) {}

    void columns(List<Heading> columns) throws IOException;

    /** The values are those of JSON: null, Boolean, Number, String, List and Map. */
    void row(List<@Nullable Object> values) throws IOException;
}
