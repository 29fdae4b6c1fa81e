package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.core.internal.query.ResultColumn;
import dev.millrace.core.internal.query.ResultHandler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** A query's whole result. */
final class Results implements ResultHandler {
    final List<List<Object>> rows = new ArrayList<>();
    List<ResultColumn> columns;
    boolean truncated;

    static Results of(Query query) {
        Results results = new Results();
        try {
            results.truncated = query.execute(results);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return results;
    }

    static Results of(EmbeddedDatabase database, String sql) {
        return of(database.query(sql, QueryLimits.DEFAULTS));
    }

    static Object single(EmbeddedDatabase database, String sql) {
        return of(database, sql).rows.get(0).get(0);
    }

    @Override
    public void columns(List<ResultColumn> columns) {
        this.columns = columns;
    }

    @Override
    public void row(List<Object> values) {
        rows.add(values);
    }
}
