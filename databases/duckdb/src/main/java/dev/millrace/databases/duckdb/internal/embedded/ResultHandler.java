package dev.millrace.databases.duckdb.internal.embedded;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes a query's result as it is read. */
public interface ResultHandler {
    void columns(List<ResultColumn> columns) throws IOException;

    /** The values are those of JSON: null, Boolean, Number, String, List and Map. */
    void row(List<@Nullable Object> values) throws IOException;
}
