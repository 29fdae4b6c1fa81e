package dev.millrace.sql.internal.rollup;

import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.TableName;
import java.util.List;

/**
 * A table as its rollups see it.
 *
 * @param time the column by which a row finds its bucket
 * @param condition holds for the rows that can be summed up
 * @param series the names that its user gave as the key, which hold for as long as a rollup does
 */
public record RollupSource(
        TableName table, String time, String series, List<KeyPart> key, List<Measure> measures, String condition) {
    /** No sum of numbers within this can overflow. It also leaves out NaN and the infinities. */
    public static final double LARGEST = 1e150;

    /**
     * A column that tells series apart.
     *
     * @param column as the rollup has it
     * @param value an expression on a row of the table
     * @param decimal whether it is text that holds a number's digits
     */
    public record KeyPart(Column column, String value, boolean decimal, boolean nullable) {}

    /**
     * Numbers to sum up.
     *
     * @param name starts the names of its columns
     * @param value an expression on a row of the table, which gives a double
     */
    public record Measure(String name, String value) {}

    /** An expression for the number if it counts, and else null. */
    public static String counted(String value) {
        return "CASE WHEN " + value + " BETWEEN -1e150 AND 1e150 THEN " + value + " END";
    }
}
