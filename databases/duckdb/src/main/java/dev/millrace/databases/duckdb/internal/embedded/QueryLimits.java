package dev.millrace.databases.duckdb.internal.embedded;

import java.time.Duration;

/** How long a user's query may run, and after how many rows its result is cut. */
public record QueryLimits(Duration time, long rows) {
    public static final QueryLimits DEFAULTS = new QueryLimits(Duration.ofSeconds(30), 100_000);
}
