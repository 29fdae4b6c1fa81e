package dev.millrace.sql.internal.schema;

/** The kind of value that is written to a column or bound to a parameter. Any value may be null. */
public enum SqlType {
    /** String, which the database converts to whatever the column is. A template may have made it VARYING. */
    TEXT,
    /** String, which the writer guarantees to be valid JSON. */
    JSON,
    /** Boolean. */
    BOOLEAN,
    /** Long, within 32 bits. */
    INTEGER,
    /** Long. */
    BIGINT,
    /** Double. */
    DOUBLE,
    /** Instant. */
    TIME,
    /** An array of bytes. */
    BYTES,
    /** Long, BigDecimal or Double, which a statement takes as it would the same number written out. */
    NUMBER,
    /** String, Long, BigDecimal, Double, Boolean or Instant, differing from row to row. */
    VARYING;

    /** Whether a placeholder of this type holds what a device or a user wrote, which is then converted. */
    public boolean isSent() {
        return this == TEXT || this == VARYING;
    }
}
