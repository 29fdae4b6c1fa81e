package dev.millrace.databases.duckdb.internal.imports;

import static dev.millrace.core.internal.Printable.quote;
import static java.util.Objects.requireNonNullElse;

import java.time.Month;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import org.jspecify.annotations.Nullable;

/** How one of a file's columns writes numbers and dates, as far as its user or its values leave no doubt. */
final class ColumnSpelling {
    private static final Set<String> MISSING = Set.of("", "null", "none", "nan", "na", "n/a", "#n/a", "\\n");
    private static final int LONGEST_MISSING = 4;

    private final ImportSource source;
    private final ImportOptions options;
    private final Set<DecimalMark> marks = EnumSet.allOf(DecimalMark.class);
    private final Set<DateOrder> orders = EnumSet.of(DateOrder.DMY, DateOrder.MDY);
    private @Nullable String doubtfulNumber;
    private @Nullable String doubtfulDate;
    private boolean hasShortYears;

    ColumnSpelling(ImportSource source, ImportOptions options) {
        this.source = source;
        this.options = options;
    }

    /** Whether the text, without the spaces around it, stands for no value where a number or a time belongs. */
    static boolean isMissing(String text) {
        return text.length() <= LONGEST_MISSING && MISSING.contains(text.toLowerCase(Locale.ROOT));
    }

    void sawNumber(String text) {
        if (text.indexOf(',') < 0 && (text.indexOf('.') < 0 || !source.hasDecimalCommas())) {
            marks.removeIf(mark -> mark == DecimalMark.COMMA && text.indexOf('.') >= 0 && mark.digits(text) == null);
            return;
        }
        if (DecimalMark.POINT.digits(text) != null || DecimalMark.COMMA.digits(text) != null) {
            marks.removeIf(mark -> mark.digits(text) == null);
            if (doubtfulNumber == null && text.indexOf(source.hasDecimalCommas() ? '.' : ',') >= 0) {
                doubtfulNumber = text;
            }
        }
    }

    void sawTime(String text) {
        MatchResult parts = DateOrder.parts(text);
        if (parts == null) {
            return;
        }
        int first = Integer.parseInt(parts.group(1));
        int second = Integer.parseInt(parts.group(2));
        hasShortYears |= parts.group(3).length() == 2;
        orders.removeIf(order -> (order == DateOrder.MDY ? first : second) > Month.DECEMBER.getValue());
        if (doubtfulDate == null && (first != second || hasShortYears)) {
            doubtfulDate = text;
        }
    }

    DecimalMark mark() {
        if (options.decimal() != null) {
            return options.decimal();
        }
        return source.hasDecimalCommas() && !marks.equals(Set.of(DecimalMark.POINT))
                ? DecimalMark.COMMA
                : DecimalMark.POINT;
    }

    /** Throws if a number such as 1.234 could be a thousand times what it seems, and no other tells. */
    void requireKnownMark(String column) {
        if (options.decimal() == null && doubtfulNumber != null && marks.size() > 1) {
            throw source.file()
                    .fault("has " + quote(doubtfulNumber) + " in the column " + quote(column)
                            + ", which is ambiguous: its mark may start a fraction or group thousands."
                            + " Name the decimal mark with --decimal point or --decimal comma");
        }
    }

    DateOrder order() {
        return requireNonNullElse(options.dateOrder(), orders.contains(DateOrder.DMY) ? DateOrder.DMY : DateOrder.MDY);
    }

    /** Throws unless just one order makes dates of all the values. */
    void requireKnownOrder(String column) {
        if (options.dateOrder() == null && doubtfulDate != null && (orders.size() != 1 || hasShortYears)) {
            throw source.file()
                    .fault("has " + quote(doubtfulDate) + " in the column " + quote(column)
                            + ", which is an ambiguous date. Name the order of day, month and year with"
                            + " --date-order dmy, mdy or ymd");
        }
    }
}
