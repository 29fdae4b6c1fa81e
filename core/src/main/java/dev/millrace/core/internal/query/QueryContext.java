package dev.millrace.core.internal.query;

import java.util.List;

/**
 * All that a query's answer depends on, besides its text and the data. None of it outlasts the query.
 *
 * @param patient whether it queues for minutes, with a time limit that starts at its turn
 * @param zone the name of a time zone
 * @param definitions our own statements, which make the temporary views and macros that the query needs
 */
public record QueryContext(QueryLimits limits, boolean patient, String zone, List<String> definitions) {
    public static QueryContext of(QueryLimits limits) {
        return new QueryContext(limits, false, "UTC", List.of());
    }
}
