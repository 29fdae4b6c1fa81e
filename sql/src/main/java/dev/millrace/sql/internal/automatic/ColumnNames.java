package dev.millrace.sql.internal.automatic;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Predicate;

/** Names columns as automatic tables do, for those who fill a table in another way. */
public final class ColumnNames {
    public static final int MAX_COLUMNS = Layout.MAX_COLUMNS;

    private ColumnNames() {}

    /** For a key, given with the keys that it is nested in. A name that is taken gets a number. */
    public static String of(List<String> path, Predicate<String> taken) {
        String wanted = path.stream().map(SnakeCaseNames::snakeCase).collect(joining(SnakeCaseNames.SEPARATOR));
        String name = SnakeCaseNames.shorten(wanted);
        for (int number = 2; taken.test(name); number++) {
            name = SnakeCaseNames.shorten(wanted + SnakeCaseNames.SEPARATOR + number);
        }
        return name;
    }
}
