package dev.millrace.databases.postgres.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Violation;
import java.net.SocketTimeoutException;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Tells a bad row from an outage, by the SQLState and by where in the server it was raised. */
final class PostgresFaults {
    private static final Set<String> ROW_CLASSES = Set.of("21", "22", "23", "44", "54", "P0");
    private static final Set<String> TIMEOUTS = Set.of("57014", "55P03", "25P03");
    private static final String INSUFFICIENT_PRIVILEGE = "42501";
    private static final String NOT_SUPPORTED = "0A000";

    /**
     * The state of the server or the connection, a conflict, a damaged page, a sequence at its end. These are outages even
     * if just one row meets them, as just one may need a new page on a full disk.
     */
    private static final Pattern ABOUT_THE_SERVER =
            Pattern.compile("(?:08|25|28|40|53|57|58|72|F0|HV)...|55006|XX00[12]|2200H");

    /** Where "not supported" is said of a value, such as NaN for an integer or a null in an array. */
    private static final Set<String> VALUE_CODE = Set.of("numeric.c", "pg_lsn.c", "arrayfuncs.c", "array_userfuncs.c");

    /** Where a row-level security policy refuses a row. A missing grant has the same SQLState. */
    private static final String POLICY = "ExecWithCheckOptions";

    private static final String RAISE = "exec_stmt_raise";

    /** A trigger may raise any SQLState. With these, it may report on the server or the schema. */
    private static final Pattern NOT_ABOUT_A_ROW = Pattern.compile("(?:08|25|28|3D|3F|40|42|5[3578]|F0|HV|XX)...");

    /** The types that these source files read report a malformed value as a syntax error or an internal one. */
    private static final Pattern VALUE_PARSERS =
            Pattern.compile("(?:_int_bool|cube|hstore|jsonpath|ltree|ltxtquery|lwgeom|seg|tsquery|tsvector)\\w*\\.\\w");

    private static final Set<String> MALFORMED = Set.of("42601", "XX000");

    /** No function, operator or cast takes these types. */
    private static final Set<String> WRONG_TYPES = Set.of("42883", "42725", "42804", "42846");

    private static final Map<String, Violation> VIOLATIONS = Map.of(
            "23505",
            Violation.KEY,
            "23502",
            Violation.NOT_NULL,
            "23514",
            Violation.CHECK,
            "23503",
            Violation.REFERENCE);

    private PostgresFaults() {}

    /** For a statement that is right with integers. It throws if the failure is a bad row, and else returns it. */
    static SQLException blamingNumbers(SQLException failure) {
        SQLException first = Objects.requireNonNullElse(failure.getNextException(), failure);
        ServerErrorMessage server = first instanceof PSQLException error ? error.getServerErrorMessage() : null;
        if (server != null && server.getPosition() > 0 && WRONG_TYPES.contains(first.getSQLState())) {
            throw new BadEntryException("a number does not fit its place in the statement: " + server.getMessage())
                    .withCode(first.getSQLState());
        }
        return failure;
    }

    static Fault of(SQLException failure, PostgresAddress address) {
        // A batch's own message spells out the whole statement with its values.
        if (failure instanceof BatchUpdateException && failure.getNextException() != null) {
            return of(failure.getNextException(), address);
        }
        String state = Objects.requireNonNullElse(failure.getSQLState(), "");
        ServerErrorMessage server = failure instanceof PSQLException error ? error.getServerErrorMessage() : null;
        if (server == null) {
            return driverFault(failure, state, address);
        }
        String detail = server.getDetail() == null ? "" : ". " + server.getDetail();
        Violation violation = RAISE.equals(server.getRoutine()) ? null : VIOLATIONS.get(state);
        if (violation != null) {
            return violation.fault(server.getMessage() + detail, state);
        }
        return new Fault(kindOf(server, state), server.getMessage() + detail, state);
    }

    private static Fault.Kind kindOf(ServerErrorMessage server, String state) {
        if (refusesRow(server, state)) {
            return Fault.Kind.ROW;
        }
        Fault.Kind kind = kindOf(state);
        // A position points at a name or a constant in the statement, which is not a row's doing.
        boolean sure = kind != Fault.Kind.OUTAGE
                || server.getPosition() > 0
                || ABOUT_THE_SERVER.matcher(state).matches();
        return sure ? kind : Fault.Kind.UNCLEAR;
    }

    /** Whether a row is sure to be to blame, though the SQLState does not say so. */
    private static boolean refusesRow(ServerErrorMessage server, String state) {
        if (RAISE.equals(server.getRoutine())) {
            return state.equals(INSUFFICIENT_PRIVILEGE)
                    || !NOT_ABOUT_A_ROW.matcher(state).matches();
        }
        if (state.equals(INSUFFICIENT_PRIVILEGE)) {
            return POLICY.equals(server.getRoutine());
        }
        String file = String.valueOf(server.getFile());
        return server.getPosition() == 0
                && (state.equals(NOT_SUPPORTED)
                        ? VALUE_CODE.contains(file)
                        : MALFORMED.contains(state)
                                && VALUE_PARSERS.matcher(file).matches());
    }

    private static Fault driverFault(SQLException failure, String state, PostgresAddress address) {
        Throwable root = failure;
        while (root.getCause() != null && !(root instanceof MillraceException)) {
            root = root.getCause();
        }
        String message = String.valueOf(failure.getMessage());
        Optional<String> network = ConnectionFailures.ofTheNetwork(failure);
        if (root instanceof MillraceException) {
            message = String.valueOf(root.getMessage());
        } else if (network.isPresent()) {
            message = network.get();
        } else if (root.getMessage() != null && !message.contains(root.getMessage())) {
            message += " (" + root.getMessage() + ")";
        }
        Fault.Kind kind = root instanceof SocketTimeoutException ? Fault.Kind.TIMEOUT : kindOf(state);
        return new Fault(kind, address + ": " + message, state.isEmpty() ? null : state);
    }

    private static Fault.Kind kindOf(String state) {
        if (state.length() > 2
                && ROW_CLASSES.contains(state.substring(0, 2))
                && !ABOUT_THE_SERVER.matcher(state).matches()) {
            return Fault.Kind.ROW;
        }
        return TIMEOUTS.contains(state) ? Fault.Kind.TIMEOUT : Fault.Kind.OUTAGE;
    }
}
