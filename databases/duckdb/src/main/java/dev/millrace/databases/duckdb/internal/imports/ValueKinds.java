package dev.millrace.databases.duckdb.internal.imports;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.value.Conversion;
import dev.millrace.core.internal.value.Times;
import dev.millrace.core.internal.value.Values;
import dev.millrace.databases.duckdb.internal.DuckDialect;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of value that a column has been seen to hold, from which follows the type of a column that holds them all. */
final class ValueKinds {
    static final String TEXT = "VARCHAR";
    static final String INSTANT = "TIMESTAMP WITH TIME ZONE";

    /** What only looks like a number: {@code 007}, {@code +4930123} and {@code 12E3}. */
    private static final Pattern CODE = Pattern.compile("-?0\\d.*|\\+\\d{6,}|\\d+[eE]\\d+");

    /** What only looks like a date: {@code 2024.10.1} and {@code 1.2.10}. */
    private static final Pattern VERSION =
            Pattern.compile("\\d{4}\\.\\d+\\.\\d+|\\d\\.\\d+\\.\\d\\d|\\d+\\.\\d\\.\\d\\d");

    private static final int EXACT_BITS = 53;
    private static final int DECIMAL_SCALE = 18;
    private static final int DECIMAL_WHOLE_DIGITS = 20;

    enum ValueKind {
        BOOLEAN,
        INTEGER,
        /** One that a double may round. */
        LARGE_INTEGER,
        FRACTION,
        /** A double that no decimal holds. */
        EXTREME,
        /** A decimal that no double holds. */
        LONG_NUMBER,
        INSTANT,
        LOCAL_TIME,
        DATE,
        JSON,
        TEXT
    }

    private final boolean untyped;
    private final ImportOptions options;
    private final Map<DecimalMark, Set<ValueKind>> byMark = new EnumMap<>(DecimalMark.class);

    ValueKinds(ImportSource source, ImportOptions options) {
        this.untyped = source.isUntyped();
        this.options = options;
        Stream.of(DecimalMark.values()).forEach(mark -> byMark.put(mark, EnumSet.noneOf(ValueKind.class)));
    }

    /** Which mark is the column's is known only after its last value. */
    Set<ValueKind> under(DecimalMark mark) {
        return requireNonNull(byMark.get(mark));
    }

    /** A declared type other than text makes the value's text stand for what it spells. */
    void saw(Object value, @Nullable String declared) {
        boolean spelled = untyped || (declared != null && !declared.equals(TEXT));
        byMark.forEach((mark, kinds) -> {
            if (kinds.contains(ValueKind.TEXT)) {
                return;
            }
            if (!(value instanceof String text) || !spelled) {
                kinds.add(ofTyped(value));
            } else if (!ColumnSpelling.isMissing(text.strip())) {
                kinds.add(ofText(text.strip(), mark));
            }
        });
    }

    private static ValueKind ofTyped(Object value) {
        if (value instanceof String text) {
            return Times.recognise(text) == null ? ValueKind.TEXT : ValueKind.INSTANT;
        }
        if (value instanceof BigDecimal number) {
            return ofNumber(number);
        }
        return value instanceof Boolean ? ValueKind.BOOLEAN : ValueKind.JSON;
    }

    private ValueKind ofText(String text, DecimalMark mark) {
        String digits = mark.digits(text);
        if (digits != null) {
            BigDecimal number = CODE.matcher(text).matches() ? null : Values.exact(digits);
            return number == null ? ValueKind.TEXT : ofNumber(number);
        }
        if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
            return ValueKind.BOOLEAN;
        }
        if (Values.exact(text) != null
                || (options.dateOrder() == null && VERSION.matcher(text).matches())) {
            return ValueKind.TEXT;
        }
        MatchResult parts = DateOrder.parts(text);
        Object time = parts == null
                ? Conversion.TIME.of(text)
                : Stream.of(DateOrder.values())
                        .map(order -> Optional.ofNullable(Conversion.TIME.of(order.withYearFirst(parts))))
                        .flatMap(Optional::stream)
                        .findFirst()
                        .orElse(null);
        if (time instanceof LocalDateTime local) {
            boolean dateOnly = text.indexOf(':') < 0 && local.toLocalTime().equals(LocalTime.MIDNIGHT);
            return dateOnly ? ValueKind.DATE : ValueKind.LOCAL_TIME;
        }
        return time == null ? ValueKind.TEXT : ValueKind.INSTANT;
    }

    private static ValueKind ofNumber(BigDecimal number) {
        if (number.scale() == 0 && number.unscaledValue().bitLength() < Long.SIZE) {
            return number.unscaledValue().bitLength() <= EXACT_BITS ? ValueKind.INTEGER : ValueKind.LARGE_INTEGER;
        }
        BigDecimal least = number.stripTrailingZeros();
        boolean decimal =
                least.scale() <= DECIMAL_SCALE && (long) least.precision() - least.scale() <= DECIMAL_WHOLE_DIGITS;
        if (number.scale() != 0 && CellConversion.isDouble(number)) {
            return decimal ? ValueKind.FRACTION : ValueKind.EXTREME;
        }
        return decimal ? ValueKind.LONG_NUMBER : ValueKind.TEXT;
    }

    /** DuckDB's name for the narrowest type that changes none of the values. */
    static String typeFor(Set<ValueKind> kinds, boolean zoneIsKnown) {
        Predicate<List<ValueKind>> only = some -> !kinds.isEmpty() && some.containsAll(kinds);
        if (only.test(List.of(ValueKind.BOOLEAN))) {
            return "BOOLEAN";
        }
        if (only.test(List.of(ValueKind.INTEGER, ValueKind.LARGE_INTEGER))) {
            return "BIGINT";
        }
        if (only.test(List.of(ValueKind.INTEGER, ValueKind.FRACTION, ValueKind.EXTREME))) {
            return "DOUBLE";
        }
        if (only.test(List.of(ValueKind.INTEGER, ValueKind.LARGE_INTEGER, ValueKind.FRACTION, ValueKind.LONG_NUMBER))) {
            return DuckDialect.INSTANCE.decimalTypeName();
        }
        if (only.test(List.of(ValueKind.DATE))) {
            return "DATE";
        }
        if (only.test(List.of(ValueKind.INSTANT))
                || (zoneIsKnown && only.test(List.of(ValueKind.INSTANT, ValueKind.LOCAL_TIME, ValueKind.DATE)))) {
            return INSTANT;
        }
        if (only.test(List.of(ValueKind.LOCAL_TIME, ValueKind.DATE))) {
            return "TIMESTAMP";
        }
        return only.test(List.of(ValueKind.JSON)) ? "JSON" : TEXT;
    }
}
