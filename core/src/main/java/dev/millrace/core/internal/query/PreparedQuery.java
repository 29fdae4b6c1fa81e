package dev.millrace.core.internal.query;

import java.io.IOException;
import java.util.List;

/**
 * A user's query. Each call waits for a turn and has the query's limits, since merely binding a statement can compute
 * its constants. One that is wrong, refused, too slow or too large throws {@link QueryException}.
 */
public interface PreparedQuery {
    /** What the statement's {@code $1}, {@code $2} and so on must be. Only a statement without any can be run. */
    List<ValueType> parameters() throws IOException;

    /** The columns that {@link #execute} would give. */
    List<ResultColumn> describe() throws IOException;

    /**
     * Hands the rows over as they are made, so a failure may follow some. The query keeps its turn for as long as the
     * handler takes, which should therefore write to a {@link Spool} rather than to a client.
     *
     * @return whether the result was cut at the limit of rows
     */
    boolean execute(ResultHandler handler) throws IOException;

    /** Any thread may call this, at any time. */
    void cancel();
}
