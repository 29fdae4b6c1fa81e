package dev.millrace.databases.duckdb.internal.imports;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * SQL that converts values which are written in the plainest way, at DuckDB's own speed, and fails on any other. It must
 * give what {@link CellConversion} gives, which then takes over.
 */
final class PlainCells {
    private static final String OTHERWISE = " ELSE error('a value is not plain') END";
    private static final String DATE = "[1-9]\\d{3}-\\d\\d-\\d\\d";
    private static final String CLOCK = "[T ](?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(?:\\.\\d{1,9})?";
    private static final String WHOLE = "-?(?:0|[1-9]\\d*)";

    /** No more digits than a double always keeps. */
    private static final int SHORT = 15;

    // The commonest values are told without a pattern, which costs more than reading them. These two rule out only what
    // a cast
    // would take and the table of conversions would not; on all else, the cast fails.
    private static final String IN_UTC =
            " WHEN suffix(?, 'Z') AND strlen(?) >= 20 AND ? >= '1' AND ? LIKE '____-__-%' AND NOT contains(?, '24:00:00')";
    private static final String SHORT_NUMBER = " WHEN strlen(?) <= " + SHORT + " AND ? >= '-' AND ? < ':'"
            + Stream.of("_", "e", "E", "n", "N")
                    .map(sign -> " AND NOT contains(?, '" + sign + "')")
                    .collect(joining());

    private PlainCells() {}

    /** For a column that the first rows left empty, and whose type is therefore not known. */
    static String nothing(String cell) {
        return "CASE WHEN " + cell + " IS NULL THEN NULL" + OTHERWISE;
    }

    /**
     * Null if no value of such a column is plain.
     *
     * @param declared the type of the cell, if it is not text
     * @param inUtc whether times that name no zone are plain
     */
    static @Nullable String of(
            String cell, @Nullable String declared, ImportedColumn column, DecimalMark mark, boolean inUtc) {
        boolean same = column.type().equals(requireNonNullElse(declared, ValueKinds.TEXT));
        String value = same
                ? unchanged(cell, column)
                : parsed(declared == null ? cell : "CAST(" + cell + " AS VARCHAR)", column, mark, inUtc);
        if (declared != null && declared.equals("TIMESTAMP") && column.type().equals(ValueKinds.INSTANT) && inUtc) {
            value = "make_timestamptz(epoch_us(" + cell + "))";
        }
        return value != null && column.isRequired() ? "coalesce(" + value + ", error('a value is missing'))" : value;
    }

    private static String unchanged(String cell, ImportedColumn column) {
        if (column.isTrimmed() && column.type().equals(ValueKinds.TEXT)) {
            return "CASE WHEN " + cell + " = '' OR prefix(" + cell + ", ' ') OR suffix(" + cell
                    + ", ' ') THEN nullif(trim(" + cell + ", ' '), '') ELSE " + cell + " END";
        }
        boolean finite = column.type().equals("DOUBLE") || column.type().equals(ValueKinds.INSTANT);
        return column.isBuiltIn() && finite ? "CASE WHEN isfinite(" + cell + ") THEN " + cell + " END" : cell;
    }

    private static @Nullable String parsed(String text, ImportedColumn column, DecimalMark mark, boolean inUtc) {
        String cast = " THEN CAST(" + text + " AS " + column.type() + ")";
        String cases = switch (column.type()) {
            case "BIGINT", "INTEGER" -> when(text, WHOLE) + cast;
            case "BOOLEAN" -> " WHEN lower(" + text + ") IN ('true', 'false')" + cast;
            case "DATE" -> when(text, DATE) + cast;
            case "TIMESTAMP" -> when(text, DATE + CLOCK) + cast;
            case "JSON" -> " WHEN json_valid(" + text + ")" + cast;
            case "DOUBLE" ->
                (column.isBuiltIn() && mark == DecimalMark.POINT ? SHORT_NUMBER.replace("?", text) + cast : "")
                        + fraction(text, mark);
            case ValueKinds.INSTANT -> instant(text, inUtc);
            default -> null;
        };
        return cases == null ? null : "CASE WHEN " + text + " IS NULL THEN NULL" + cases + OTHERWISE;
    }

    /** A long one is plain if a double prints just so. */
    private static String fraction(String text, DecimalMark mark) {
        String digits = mark == DecimalMark.POINT ? text : "replace(" + text + ", ',', '.')";
        String number = "CAST(" + digits + " AS DOUBLE)";
        return when(text, WHOLE + "(?:[" + mark.mark() + "]\\d+(?:e-\\d\\d)?)?") + " THEN CASE WHEN strlen(" + text
                + ") <= " + SHORT + " THEN " + number + " WHEN CAST(" + number + " AS VARCHAR) = " + digits + " THEN "
                + number + OTHERWISE;
    }

    /** A cast to a time with a zone goes through a calendar, which takes several times as long. */
    private static String instant(String text, boolean inUtc) {
        String cast = " THEN make_timestamptz(epoch_us(CAST(" + text + " AS TIMESTAMP)))";
        return IN_UTC.replace("?", text) + cast
                + when(text, DATE + CLOCK + "(?:Z|\\+00(?::00)?)" + (inUtc ? "?" : "")) + cast
                + when(text, DATE + CLOCK + "[+-](?:0\\d|1[0-4])(?::[0-5]\\d)?") + " THEN CAST(" + text
                + " AS TIMESTAMPTZ)"
                + when(text, "[1-6]\\d{9}") + " THEN make_timestamptz(CAST(" + text + " AS BIGINT) * 1000000)"
                + when(text, "[1-6]\\d{12}") + " THEN make_timestamptz(CAST(" + text + " AS BIGINT) * 1000)";
    }

    private static String when(String text, String pattern) {
        return " WHEN regexp_full_match(" + text + ", '" + pattern + "')";
    }
}
