package dev.millrace.databases.duckdb.internal.imports;

import dev.millrace.core.internal.value.Values;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How a spreadsheet writes numbers. The other of the two marks groups thousands, as a space or an apostrophe may. */
public enum DecimalMark {
    POINT('.', ','),
    COMMA(',', '.');

    private final char mark;
    private final Pattern plain;
    private final Pattern grouped;

    DecimalMark(char mark, char other) {
        this.mark = mark;
        this.plain = Pattern.compile("[+-]?+(?:\\d++[%1$c]?+\\d*+|[%1$c]\\d++)(?:[eE][+-]?+\\d++)?+".formatted(mark));
        this.grouped =
                Pattern.compile("[+-]?+[1-9]\\d{0,2}+([%c '\u2019\u00A0\u202F])\\d{3}(?:\\1\\d{3})*+(?:[%c]\\d++)?+"
                        .formatted(other, mark));
    }

    char mark() {
        return mark;
    }

    /** The number with a point and no groups, or null if the text is none. */
    @Nullable
    String digits(String written) {
        if (written.length() > Values.MAX_READING_CHARACTERS) {
            return null;
        }
        String text = written.replace('\u2212', '-');
        if (plain.matcher(text).matches()) {
            return text.replace(mark, '.');
        }
        Matcher groups = grouped.matcher(text);
        return groups.matches() ? text.replace(groups.group(1), "").replace(mark, '.') : null;
    }
}
