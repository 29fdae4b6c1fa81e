package dev.millrace.databases.duckdb.internal.bounds;

import org.jspecify.annotations.Nullable;

/**
 * Where an expression stands.
 *
 * @param joined the rows that its sources can make, which says how often one of their values can recur
 * @param rows for how many it is worked out in all
 * @param unnested the factor that the unnests of its select list have in both
 * @param input where the arguments of an aggregate stand, if not here
 */
record RowContext(
        NameScope names,
        double joined,
        double rows,
        double unnested,
        @Nullable RowContext input) {
    /** So far above any one source's rows that it can be divided by them. */
    private static final double MOST = 1e200;

    RowContext(NameScope names, double rows) {
        this(names, rows, rows, 1, null);
    }

    static double times(double rows, double factor) {
        return Math.min(MOST, Math.min(rows, MOST) * Math.min(factor, 1e100));
    }

    RowContext forAggregate() {
        return input == null ? this : input;
    }

    RowContext beforeUnnest() {
        return new RowContext(names, joined / unnested, rows / unnested, 1, input);
    }
}
