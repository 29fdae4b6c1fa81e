package dev.millrace.sql.internal.automatic;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.value.Conversion;
import dev.millrace.core.internal.value.Values;
import dev.millrace.sql.internal.database.Dialect;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a column can hold without changing it.
 *
 * @param max for a decimal, the greatest magnitude
 * @param scale for a decimal, the digits after the point
 * @param converts whether a user declared the column, and so asked for values of its type
 */
record ColumnType(ColumnKind kind, BigDecimal max, int scale, boolean converts) {
    private static final int UNBOUNDED_DIGITS = 1000;
    private static final BigDecimal UNBOUNDED = BigDecimal.ONE.scaleByPowerOfTen(UNBOUNDED_DIGITS);
    private static final Pattern DECIMAL = Pattern.compile("(?:numeric|decimal)\\((\\d+), ?(\\d+)\\)");

    /** The type of a column that we create. */
    static ColumnType of(ColumnKind kind, Dialect dialect) {
        return kind == ColumnKind.DECIMAL && dialect.enforcesTypes()
                ? declared(kind.typeName(dialect), dialect)
                : of(kind);
    }

    private static ColumnType of(ColumnKind kind) {
        return new ColumnType(kind, UNBOUNDED, UNBOUNDED_DIGITS, false);
    }

    /** The type of a column that exists, by the database's name for it. */
    static ColumnType declared(String typeName, Dialect dialect) {
        String name = dialect.standardTypeName(typeName);
        Matcher decimal = DECIMAL.matcher(name);
        if (decimal.matches() && dialect.enforcesTypes()) {
            int scale = Integer.parseInt(decimal.group(2));
            BigInteger nines =
                    BigInteger.TEN.pow(Integer.parseInt(decimal.group(1))).subtract(BigInteger.ONE);
            return new ColumnType(ColumnKind.DECIMAL, new BigDecimal(nines, scale), scale, false);
        }
        return switch (name.replaceFirst("\\(\\d+\\)$", "")) {
            case "boolean" -> of(ColumnKind.BOOL);
            case "bigint" -> of(ColumnKind.BIGINT);
            case "int", "integer" -> whole(Integer.MAX_VALUE);
            case "smallint" -> whole(Short.MAX_VALUE);
            case "double", "double precision" -> of(ColumnKind.DOUBLE);

            case "numeric" -> of(ColumnKind.DECIMAL);
            case "timestamp with time zone" -> of(ColumnKind.TIMESTAMP);

            case "text", "varchar", "character varying" -> of(ColumnKind.TEXT);
            case "json", "jsonb" -> of(ColumnKind.JSON);
            default -> of(ColumnKind.OTHER);
        };
    }

    private static ColumnType whole(int max) {
        return new ColumnType(ColumnKind.DECIMAL, BigDecimal.valueOf(max), 0, false);
    }

    /** The same type in a user's column, which also takes what the table of conversions makes fit. */
    ColumnType converting() {
        return new ColumnType(kind, max, scale, conversion() != null);
    }

    private @Nullable Conversion conversion() {
        return switch (kind) {
            case BOOL -> Conversion.BOOLEAN;
            case BIGINT -> Conversion.INTEGER;
            // A double that would round the number leaves it to a sibling, as ours do.
            case DOUBLE, DECIMAL -> Conversion.DECIMAL;
            case TIMESTAMP -> Conversion.TIME;
            case TEXT, JSON, BASE64, OTHER -> null;
        };
    }

    boolean holds(Leaf value) {
        return fitted(value) != null;
    }

    private @Nullable Leaf fitted(Leaf value) {
        if (holdsAsSent(value)) {
            return value;
        }
        Conversion conversion = converts && value.kind() != ColumnKind.BASE64 ? conversion() : null;
        Object converted = conversion == null ? null : conversion.of(value.typed());
        // A time without a zone is no instant.
        if (converted == null || converted instanceof LocalDateTime) {
            return null;
        }
        String text = converted.toString();
        Leaf fitted = Leaf.of(converted instanceof BigDecimal ? Values.ofFraction(text) : converted, text);
        return holdsAsSent(fitted) ? fitted : null;
    }

    private boolean holdsAsSent(Leaf value) {
        return switch (kind) {
            case DOUBLE ->
                value.kind() == ColumnKind.DOUBLE || (value.kind() == ColumnKind.BIGINT && !value.isUnsafeInteger());
            case DECIMAL -> value.isNumber() && holds(value.exact());
            case TEXT -> value.kind() == ColumnKind.TEXT || value.kind() == ColumnKind.TIMESTAMP;
            default -> value.kind() == kind;
        };
    }

    private boolean holds(BigDecimal number) {
        return number.scale() <= scale && number.abs().compareTo(max) <= 0;
    }

    /** What to send for a value that goes to such a column. */
    Object convert(Leaf sent) {
        Leaf value = converts ? requireNonNull(fitted(sent)) : sent;
        return switch (kind) {
            case DOUBLE -> ((Number) value.typed()).doubleValue();
            case DECIMAL -> value.exact().toPlainString();
            case TEXT -> value.text();
            default -> value.typed();
        };
    }
}
