package dev.millrace.core.internal.query;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes a query's result as it is read. */
public interface ResultHandler {
    void columns(List<ResultColumn> columns) throws IOException;

    /** Each value is null, or of the class that its column's {@link ValueType.Kind} names. */
    void row(List<@Nullable Object> values) throws IOException;
}
