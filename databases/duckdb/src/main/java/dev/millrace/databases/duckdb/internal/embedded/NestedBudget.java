package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.query.QueryException;

/** What the lists and structs of one row may take of the heap. As objects they are up to fifty times their text. */
final class NestedBudget {
    static final int NUMBER_BYTES = 32;
    static final int TEXT_BYTES = 64;
    static final int CONTAINER_BYTES = 96;

    private long left = 32 << 20;

    void spend(int bytes) {
        left -= bytes;
        if (left < 0) {
            throw new QueryException(
                    QueryException.Reason.TOO_LARGE,
                    "a row's lists and structs hold too many values; unnest them, or cast them to JSON");
        }
    }
}
