package dev.millrace.sql.internal.database;

import java.util.List;
import java.util.stream.Stream;

/** A SELECT, or a part of one, with the values of its parameters. */
public record RowQuery(String sql, List<Object> arguments) {
    public static RowQuery of(String sql, Object... arguments) {
        return new RowQuery(sql, List.of(arguments));
    }

    /** The same with more SQL around it. The further arguments are those of what follows. */
    public RowQuery within(String before, String after, Object... more) {
        return new RowQuery(
                before + sql + after,
                Stream.concat(arguments.stream(), Stream.of(more)).toList());
    }
}
