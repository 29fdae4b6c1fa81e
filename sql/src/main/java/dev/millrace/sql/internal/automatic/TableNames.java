package dev.millrace.sql.internal.automatic;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.schema.TableName;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads {@code table} or {@code schema.table}, as a user writes it. */
public final class TableNames {
    private static final int MAX_CHARACTERS = 300;
    private static final String PART = "(\"(?:[^\"\\p{Cntrl}]|\"\")+\"|[^.\"\\p{Cntrl}]+)";
    private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);

    private TableNames() {}

    /** A part in double quotes is taken as it is, and any other becomes snake_case. */
    public static TableName parse(String text, SqlSettings destination) {
        Matcher parts = NAME.matcher(text.strip());
        if (text.length() > MAX_CHARACTERS || !parts.matches()) {
            throw new InvalidInputException("a table is written as name or schema.name, not " + quote(text));
        }
        TableName table = SqlWriter.validate(destination)
                .table(parts.group(1) == null ? null : identifier(parts.group(1)), identifier(parts.group(2)));
        if (table.name().toLowerCase(Locale.ROOT).startsWith("millrace_")) {
            throw new InvalidInputException("the name " + quote(table.name()) + " is kept for Millrace's own tables");
        }
        return table;
    }

    private static String identifier(String part) {
        String name = part.startsWith("\"")
                ? part.substring(1, part.length() - 1).replace("\"\"", "\"")
                : Stream.of(part.split(SnakeCaseNames.SEPARATOR, -1))
                        .filter(level -> !level.isBlank())
                        .map(SnakeCaseNames::asciiSnakeCase)
                        .collect(joining(SnakeCaseNames.SEPARATOR));
        if (name.isEmpty() || name.getBytes(UTF_8).length > SnakeCaseNames.MAX_BYTES) {
            throw new InvalidInputException("the name of a schema or table has 1 to " + SnakeCaseNames.MAX_BYTES
                    + " bytes, unlike " + quote(part));
        }
        return name;
    }
}
