package dev.millrace.core.internal.query;

import java.time.Duration;

/** How long a user's query may run, and after how many rows its result is cut. */
public record QueryLimits(Duration time, long rows) {
    public static final QueryLimits DEFAULTS = new QueryLimits(Duration.ofSeconds(30), 100_000);

    /** The most that a user may ask for. */
    public static final QueryLimits CEILING = new QueryLimits(Duration.ofMinutes(10), 1_000_000_000);
}
