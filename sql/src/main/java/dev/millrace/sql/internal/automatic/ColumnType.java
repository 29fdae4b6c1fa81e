package dev.millrace.sql.internal.automatic;

import dev.millrace.sql.internal.database.Dialect;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a column can hold without changing it.
 *
 * @param max for a decimal, the greatest magnitude
 * @param scale for a decimal, the digits after the point
 */
record ColumnType(Kind kind, BigDecimal max, int scale) {
    private static final int UNBOUNDED_DIGITS = 1000;
    private static final BigDecimal UNBOUNDED = BigDecimal.ONE.scaleByPowerOfTen(UNBOUNDED_DIGITS);
    private static final Pattern DECIMAL = Pattern.compile("(?:numeric|decimal)\\((\\d+), ?(\\d+)\\)");

    /** The type of a column that we create. */
    static ColumnType of(Kind kind, Dialect dialect) {
        return kind == Kind.DECIMAL && dialect.enforcesTypes() ? declared(kind.typeName(dialect), dialect) : of(kind);
    }

    private static ColumnType of(Kind kind) {
        return new ColumnType(kind, UNBOUNDED, UNBOUNDED_DIGITS);
    }

    /** The type of a column that exists, by the database's name for it. */
    static ColumnType declared(String typeName, Dialect dialect) {
        String name = dialect.standardTypeName(typeName);
        Matcher decimal = DECIMAL.matcher(name);
        if (decimal.matches() && dialect.enforcesTypes()) {
            int scale = Integer.parseInt(decimal.group(2));
            BigInteger nines =
                    BigInteger.TEN.pow(Integer.parseInt(decimal.group(1))).subtract(BigInteger.ONE);
            return new ColumnType(Kind.DECIMAL, new BigDecimal(nines, scale), scale);
        }
        return switch (name.replaceFirst("\\(\\d+\\)$", "")) {
            case "boolean" -> of(Kind.BOOL);
            case "bigint" -> of(Kind.BIGINT);
            case "int", "integer" -> whole(Integer.MAX_VALUE);
            case "smallint" -> whole(Short.MAX_VALUE);
            case "double", "double precision" -> of(Kind.DOUBLE);

            case "numeric" -> of(Kind.DECIMAL);
            case "timestamp with time zone" -> of(Kind.TIMESTAMP);

            case "text", "varchar", "character varying" -> of(Kind.TEXT);
            case "json", "jsonb" -> of(Kind.JSON);
            default -> of(Kind.OTHER);
        };
    }

    private static ColumnType whole(int max) {
        return new ColumnType(Kind.DECIMAL, BigDecimal.valueOf(max), 0);
    }

    boolean holds(Value value) {
        return switch (kind) {
            case DOUBLE -> value.kind() == Kind.DOUBLE || (value.kind() == Kind.BIGINT && !value.isUnsafeInteger());
            case DECIMAL -> value.isNumber() && holds(value.exact());
            case TEXT -> value.kind() == Kind.TEXT || value.kind() == Kind.TIMESTAMP;
            default -> value.kind() == kind;
        };
    }

    private boolean holds(BigDecimal number) {
        return number.scale() <= scale && number.abs().compareTo(max) <= 0;
    }

    /** What to send for a value that goes to such a column. */
    Object convert(Value value) {
        return switch (kind) {
            case DOUBLE -> ((Number) value.typed()).doubleValue();
            case DECIMAL -> value.exact().toPlainString();
            case TEXT -> value.text();
            default -> value.typed();
        };
    }
}
