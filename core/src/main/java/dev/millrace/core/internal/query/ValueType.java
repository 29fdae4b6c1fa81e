package dev.millrace.core.internal.query;

/**
 * The type of a result's column, or of a parameter.
 *
 * @param name as the database spells it
 * @param list whether each value is a {@code List} of that kind, which may hold nulls
 * @param precision of a decimal that declares one, and else 0
 */
public record ValueType(String name, Kind kind, boolean list, int precision, int scale) {
    /** For the three kinds that have infinities, these are the {@code MIN} and {@code MAX} of their classes. */
    public enum Kind {
        BOOLEAN,
        /** An {@code Integer}. */
        SMALLINT,
        INTEGER,
        /** A {@code Long}. */
        BIGINT,
        /** A {@code BigDecimal}, as are whole numbers beyond a {@code Long}. */
        DECIMAL,
        FLOAT,
        DOUBLE,
        /** A {@code String}, as is every type that has no kind of its own. */
        TEXT,
        /** A document, as a {@code String}. */
        JSON,
        /** A {@code byte[]}. */
        BYTES,
        /** A {@code String}. */
        UUID,
        /** A {@code LocalDate}. */
        DATE,
        /** A {@code Duration} since midnight, because 24:00 is a time too. */
        TIME,
        /** A {@code LocalDateTime}. */
        TIMESTAMP,
        /** An {@code Instant}. */
        INSTANT,
        /** A {@code String} such as {@code 1 year 2 months -3 days 04:05:06.5}. */
        INTERVAL,
        /** A struct, a map or a list of such, as the values of JSON: Boolean, Number, String, List and Map. */
        NESTED,
        /** A parameter that the statement says nothing of. */
        UNKNOWN
    }
}
