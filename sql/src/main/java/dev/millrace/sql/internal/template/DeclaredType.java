package dev.millrace.sql.internal.template;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.value.Conversion;
import dev.millrace.sql.internal.database.Dialect;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A type of column to which the table of conversions applies.
 *
 * @param min null if it has no range of its own, and likewise {@code max}
 * @param scale the digits that it keeps after the point, if it has a range
 * @param respells whether every time is sent as a time, where its text would do for other databases
 */
record DeclaredType(
        Conversion conversion,
        @Nullable BigDecimal min,
        @Nullable BigDecimal max,
        int scale,
        boolean array,
        boolean respells) {
    // The SQLStates of a bad row, which are the same for every database.
    private static final String NOT_OF_THE_TYPE = "22P02";
    private static final String OUT_OF_RANGE = "22003";
    private static final String NOT_A_TIME = "22007";

    private static final Pattern SCALED = Pattern.compile("(?:numeric|decimal) ?\\((\\d{1,4})(?:, ?(-?\\d{1,4}))?\\)");
    private static final Pattern ELEMENT = Pattern.compile("[^\\[\\],\\s]+");

    /** What most databases read alike, and so needs no other spelling. */
    private static final Pattern PLAIN_TIME = Pattern.compile(
            "\\d{4}-\\d\\d-\\d\\d(?:[T ]\\d\\d:\\d\\d:\\d\\d(?:\\.\\d{1,6})?(?:Z|[+-]\\d\\d:\\d\\d)?)?");

    private static final BigDecimal MAX_REAL = new BigDecimal(Float.MAX_VALUE);

    /** With no more digits than this, and no more after the point, dividing by a power of ten finds the nearest double. */
    private static final int DOUBLE_DIGITS = 15;

    private DeclaredType(
            Conversion conversion, @Nullable BigDecimal min, @Nullable BigDecimal max, int scale, boolean array) {
        this(conversion, min, max, scale, array, false);
    }

    /** Null for a type that is given values as they are, such as text. */
    static @Nullable DeclaredType named(String declared, Dialect dialect) {
        int bracket = declared.indexOf('[');
        if (bracket > 0) {
            DeclaredType element = named(declared.substring(0, bracket), dialect);
            boolean rounds = element != null
                    && (element.conversion == Conversion.INTEGER || element.conversion == Conversion.BOOLEAN);
            return element != null && rounds
                    ? new DeclaredType(element.conversion, element.min, element.max, 0, true)
                    : null;
        }
        String name = dialect.standardTypeName(declared);
        Matcher scaled = SCALED.matcher(name);
        if (scaled.matches()) {
            int scale = scaled.group(2) == null ? 0 : Integer.parseInt(scaled.group(2));
            BigDecimal max = new BigDecimal(
                    BigInteger.TEN.pow(Integer.parseInt(scaled.group(1))).subtract(BigInteger.ONE), scale);
            return new DeclaredType(Conversion.DECIMAL, max.negate(), max, scale, false);
        }
        return switch (name.replaceFirst(" ?\\(\\d+\\)", "")) {
            case "tinyint" -> whole(dialect.enforcesTypes() ? Byte.SIZE : Long.SIZE);
            case "smallint", "int2" -> whole(dialect.enforcesTypes() ? Short.SIZE : Long.SIZE);
            case "integer", "int", "int4" -> whole(dialect.enforcesTypes() ? Integer.SIZE : Long.SIZE);
            case "bigint", "int8" -> whole(Long.SIZE);
            case "mediumint", "hugeint", "utinyint", "usmallint", "uinteger", "ubigint", "uhugeint" ->
                of(Conversion.INTEGER);
            case "numeric", "decimal" -> of(Conversion.DECIMAL);
            case "real", "float4" -> new DeclaredType(Conversion.FLOAT, MAX_REAL.negate(), MAX_REAL, 0, false);
            case "double precision", "double", "float", "float8" -> of(Conversion.FLOAT);
            case "boolean", "bool" -> of(Conversion.BOOLEAN);
            case "timestamp with time zone", "timestamptz" ->
                new DeclaredType(Conversion.TIME, null, null, 0, false, !dialect.readsZonesInText());
            case "timestamp without time zone", "timestamp", "datetime" -> of(Conversion.LOCAL_TIME);
            case "date" -> of(Conversion.DATE);
            default -> null;
        };
    }

    static DeclaredType of(Conversion conversion) {
        return new DeclaredType(conversion, null, null, 0, false);
    }

    DeclaredType withoutRange() {
        return new DeclaredType(conversion, null, null, 0, array, respells);
    }

    boolean isNumber() {
        return conversion == Conversion.INTEGER || conversion == Conversion.DECIMAL || conversion == Conversion.FLOAT;
    }

    private static DeclaredType whole(int bits) {
        BigDecimal half = new BigDecimal(BigInteger.ONE.shiftLeft(bits - 1));
        return new DeclaredType(Conversion.INTEGER, half.negate(), half.subtract(BigDecimal.ONE), 0, false);
    }

    /**
     * What to send for the value. One that does not fit is a bad row.
     *
     * @param column null where the value goes into an expression
     */
    Object convert(Object value, String field, @Nullable String column) {
        if (!array) {
            return scalar(value, field, column);
        }
        if (value instanceof String text && text.startsWith("[") && text.endsWith("]")) {
            ELEMENT.matcher(text)
                    .results()
                    .map(found -> found.group())
                    .filter(item -> !item.equalsIgnoreCase("null"))
                    .forEach(item -> {
                        if (conversion.of(item.replace("\"", "")) == null) {
                            require(item, field + "[]", column);
                        }
                    });
        }
        return value;
    }

    private Object scalar(Object value, String field, @Nullable String column) {
        return switch (conversion) {
            case INTEGER -> inRange(require(value, field, column), value, field, column);
            case DECIMAL -> inRange(rounded(require(value, field, column)), value, field, column);
            case FLOAT -> {
                Object exact = Conversion.DECIMAL.of(value);
                boolean brief = exact instanceof Long
                        || (exact instanceof BigDecimal number
                                && number.precision() <= DOUBLE_DIGITS
                                && number.scale() >= 0
                                && number.scale() <= DOUBLE_DIGITS);
                yield exact != null && brief ? exact : inRange(require(value, field, column), value, field, column);
            }
            case BOOLEAN -> require(value, field, column);
            case TIME, LOCAL_TIME, DATE -> spelled(require(value, field, column), value);
        };
    }

    private Object require(Object value, String field, @Nullable String column) {
        try {
            return conversion.require(value, field, column);
        } catch (BadEntryException e) {
            throw e.withCode(
                    switch (conversion) {
                        case TIME, LOCAL_TIME, DATE -> NOT_A_TIME;
                        default -> NOT_OF_THE_TYPE;
                    });
        }
    }

    /** Digits without a point are an integer, as they would be in SQL. */
    private Object rounded(Object number) {
        if (number instanceof BigDecimal digits && max != null && digits.scale() > scale) {
            return digits.setScale(scale, RoundingMode.HALF_UP);
        }
        return number instanceof BigDecimal digits && digits.scale() <= 0
                ? requireNonNull(Conversion.INTEGER.of(digits))
                : number;
    }

    boolean isInRange(Object number) {
        if (min == null || max == null) {
            return true;
        }
        if (number instanceof Double near) {
            return !Double.isFinite(near)
                    || (Float.isFinite(near.floatValue()) && (near == 0 || near.floatValue() != 0));
        }
        if (number instanceof Long whole && conversion == Conversion.INTEGER) {
            return whole >= min.longValue() && whole <= max.longValue();
        }
        BigDecimal exact = number instanceof Long whole ? BigDecimal.valueOf(whole) : (BigDecimal) number;
        return exact.compareTo(min) >= 0 && exact.compareTo(max) <= 0;
    }

    private Object inRange(Object number, Object sent, String field, @Nullable String column) {
        if (min == null || max == null || isInRange(number)) {
            return number;
        }
        String takes = conversion == Conversion.FLOAT
                ? "a number within the range of a real"
                : (conversion == Conversion.INTEGER ? "a whole number from " : "a number from ") + min.toPlainString()
                        + " to " + max.toPlainString();
        throw Conversion.refusal(sent, field, column, takes).withCode(OUT_OF_RANGE);
    }

    private Object spelled(Object time, Object sent) {
        if (time instanceof LocalDate day) {
            return day.toString();
        }
        if (!respells && sent instanceof String text && PLAIN_TIME.matcher(text).matches()) {
            return text;
        }
        return time instanceof LocalDateTime local ? DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(local) : time;
    }
}
