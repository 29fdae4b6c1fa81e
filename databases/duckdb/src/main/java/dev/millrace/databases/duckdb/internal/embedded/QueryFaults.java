package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.query.QueryException;
import dev.millrace.core.internal.query.QueryException.Reason;
import dev.millrace.databases.duckdb.internal.DuckFaults;
import dev.millrace.sql.internal.database.Fault;
import java.sql.SQLException;

/** Says what DuckDB found wrong with a user's statement. */
final class QueryFaults {
    private static final String TOO_LARGE =
            "the query needs more memory than embedded.memory_limit allows; ask for less, or raise that";

    private static final int MAX_MESSAGE_CHARACTERS = 10_000;

    private QueryFaults() {}

    static QueryException tooLarge() {
        return new QueryException(Reason.TOO_LARGE, TOO_LARGE);
    }

    static QueryException of(SQLException failure) {
        Fault fault = DuckFaults.of(failure);
        // It may quote a value of any length.
        String message = Printable.cut(fault.message(), MAX_MESSAGE_CHARACTERS);
        String headline = message.lines().findFirst().orElse("");
        if (DuckFaults.isOutOfMemory(failure)) {
            // DuckDB goes on to suggest settings that a query cannot change.
            return new QueryException(Reason.TOO_LARGE, TOO_LARGE + " (" + headline + ")", failure);
        }
        Reason reason = switch (String.valueOf(fault.code())) {
            case "Parser" -> Reason.SYNTAX;
            case "Permission" -> Reason.FORBIDDEN;
            case "Catalog" ->
                headline.contains("Table with name")
                        ? Reason.NO_SUCH_TABLE
                        : headline.contains("Function with name") ? Reason.NO_SUCH_FUNCTION : Reason.MEANINGLESS;
            case "Binder" ->
                headline.contains("Referenced column") || headline.contains("a column named")
                        ? Reason.NO_SUCH_COLUMN
                        : Reason.MEANINGLESS;
            default -> fault.kind() == Fault.Kind.ROW ? Reason.BAD_VALUE : Reason.MEANINGLESS;
        };
        return new QueryException(reason, message, failure);
    }
}
