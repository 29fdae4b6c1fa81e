package dev.millrace.core.internal.query;

/** A database that users may query, and that confines what they ask. */
public interface QueryEngine {
    /** Runs nothing yet. The text is one statement that only reads. */
    PreparedQuery prepare(String sql, QueryContext context);
}
