package dev.millrace.databases.mysql.internal;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Violation;
import java.net.SocketTimeoutException;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells a bad row from an outage. It goes mostly by the error's number, since many share the SQLState HY000. */
final class MysqlFaults {
    static final int PACKET_TOO_LARGE = 1153;
    static final int LOCK_WAIT_TIMEOUT = 1205;

    private static final Pattern CONNECTION_ID = Pattern.compile("^(?:\\(conn=-?\\d+\\) )+");

    /** The servers give all of these one SQLState or none, so they get the standard's. */
    private record Broken(Violation violation, String state, Set<Integer> numbers) {}

    private static final List<Broken> CONSTRAINTS = List.of(
            new Broken(Violation.KEY, "23505", Set.of(1022, 1062, 1169, 1586)),
            new Broken(Violation.NOT_NULL, "23502", Set.of(1048, 1364)),
            new Broken(Violation.CHECK, "23514", Set.of(1369, 1526, 3819)),
            new Broken(Violation.REFERENCE, "23503", Set.of(1216, 1217, 1451, 1452)));

    /** MySQL uses this number for something else, under another SQLState. */
    private static final int MARIADB_CHECK = 4025;

    /** A value that would be cut short, is no text of the column's character set, or is none that a function reads. */
    private static final Set<Integer> BAD_VALUES = Set.of(1265, 1300, 1366, 1411);

    /** A row or a statement that is too long, a subquery with many rows, and a trigger's SIGNAL. */
    private static final Set<Integer> BAD_ROWS = Set.of(1118, PACKET_TOO_LARGE, 1242, 1301, 1644);

    /** Text that two collations cannot compare, and the arguments of functions. A wrong statement causes them too. */
    private static final Set<Integer> UNCLEAR =
            Set.of(1139, 1210, 1267, 1270, 1271, 1918, 1977, 3854, 3988, 4035, 4036, 4037, 4038, 4039, 4040);

    private static final Set<Integer> TIMEOUTS = Set.of(LOCK_WAIT_TIMEOUT, 1317, 1969, 3024);
    private static final Set<Integer> DENIED = Set.of(1044, 1142, 1143);

    private MysqlFaults() {}

    static boolean isDenied(SQLException failure) {
        return DENIED.contains(failure.getErrorCode());
    }

    static Fault of(SQLException failure, MysqlAddress address) {
        if (failure instanceof BatchUpdateException && failure.getCause() instanceof SQLException first) {
            return of(first, address);
        }
        int number = failure.getErrorCode();
        String state = requireNonNullElse(failure.getSQLState(), "HY000");
        String message =
                CONNECTION_ID.matcher(String.valueOf(failure.getMessage())).replaceFirst("");
        if (number <= 0) {
            return driverFault(failure, message, state, address);
        }
        if (number == MARIADB_CHECK && state.equals("23000")) {
            return Violation.CHECK.fault(message, "23514");
        }
        for (Broken broken : CONSTRAINTS) {
            if (broken.numbers().contains(number)) {
                return broken.violation().fault(message, broken.state());
            }
        }
        if (state.startsWith("22") || BAD_ROWS.contains(number)) {
            return new Fault(Fault.Kind.ROW, message, state);
        }
        if (BAD_VALUES.contains(number)) {
            return new Fault(Fault.Kind.ROW, message, "22000");
        }
        Fault.Kind kind = UNCLEAR.contains(number)
                ? Fault.Kind.UNCLEAR
                : TIMEOUTS.contains(number) ? Fault.Kind.TIMEOUT : Fault.Kind.OUTAGE;
        return new Fault(kind, message, state.equals("HY000") ? Integer.toString(number) : state);
    }

    private static Fault driverFault(SQLException failure, String message, String state, MysqlAddress address) {
        Throwable root = failure;
        while (root.getCause() != null && !(root instanceof MillraceException)) {
            root = root.getCause();
        }
        String reason = root instanceof MillraceException
                ? String.valueOf(root.getMessage())
                : ConnectionFailures.ofTheNetwork(failure).orElse(message);
        Fault.Kind kind = root instanceof SocketTimeoutException ? Fault.Kind.TIMEOUT : Fault.Kind.OUTAGE;
        return new Fault(kind, address + ": " + reason, state);
    }
}
