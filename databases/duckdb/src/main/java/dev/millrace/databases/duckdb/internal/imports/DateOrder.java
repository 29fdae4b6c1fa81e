package dev.millrace.databases.duckdb.internal.imports;

import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The order of day, month and year in a date such as 02/03/2026. */
public enum DateOrder {
    DMY(3, 2, 1),
    MDY(3, 1, 2),
    YMD(1, 2, 3);

    private static final Pattern DATE = Pattern.compile("(?s)(\\d\\d?)[./-](\\d\\d?)[./-](\\d{4}|\\d\\d),?([ T].*|)");

    /** As POSIX reads a year of two digits. */
    private static final int FIRST_SHORT_YEAR = 1969;

    private final int year;
    private final int month;
    private final int day;

    DateOrder(int year, int month, int day) {
        this.year = year;
        this.month = month;
        this.day = day;
    }

    /** Its three numbers and the rest, or null unless the text starts with a date whose order has to be known. */
    static @Nullable MatchResult parts(String text) {
        Matcher parts = DATE.matcher(text);
        return parts.matches() ? parts : null;
    }

    /** The same time as the table of conversions takes it. */
    String withYearFirst(MatchResult parts) {
        int number = Integer.parseInt(parts.group(year));
        int whole = parts.group(year).length() > 2
                ? number
                : FIRST_SHORT_YEAR + Math.floorMod(number - FIRST_SHORT_YEAR, 100);
        return whole + "-" + parts.group(month) + "-" + parts.group(day) + parts.group(4);
    }
}
