package dev.millrace.databases.duckdb.internal;

import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Violation;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells a bad row from an outage. DuckDB has no SQLStates: the kind of an error is the start of its message. */
public final class DuckFaults {
    private static final String OUT_OF_MEMORY = "Out of Memory";

    private static final Pattern ERROR = Pattern.compile("(?s)(\\b[A-Z][A-Za-z]*(?: of)?(?: [A-Za-z]+)?) Error: .*");
    private static final Pattern WRAPPER = Pattern.compile(
            "(?s)^(?:Query failed: )?(?:Invalid Input Error: Attempting to execute an unsuccessful.*?\nError: )?");
    private static final Pattern APPENDER = Pattern.compile("(?s)^Appender error.*?message: (.*)");

    /** Begins the message for a row that its statement could not take within the memory limit. */
    static final String PAST_A_BOUND = "Too large: ";

    private static final Pattern VIOLATION = Pattern.compile("(?i)constraint (?:failed|violat)|violates .* constraint");
    private static final Pattern NO_MEMORY =
            Pattern.compile("(?i)(?:could not|failed to) (?:allocate|pin) (?:block|data) of size");
    private static final Set<String> ROW_ERRORS =
            Set.of("Constraint", "Conversion", "Out of Range", "Invalid Input", "Divide by Zero", "Decimal");

    private DuckFaults() {}

    public static boolean isOutOfMemory(SQLException failure) {
        return OUT_OF_MEMORY.equals(of(failure).code());
    }

    public static Fault of(SQLException failure) {
        String message = WRAPPER.matcher(String.valueOf(failure.getMessage())).replaceFirst("");
        if (message.startsWith(PAST_A_BOUND)) {
            return new Fault(Fault.Kind.ROW, message.substring(PAST_A_BOUND.length()), "Out of Range");
        }
        Matcher appender = APPENDER.matcher(message);
        if (appender.matches()) {
            message = (VIOLATION.matcher(message).find() ? "Constraint Error: " : "") + appender.group(1);
        }
        // What follows is a picture of the statement, which may be our rewriting of the user's.
        message = message.split("\n\nLINE ", 2)[0].strip();
        Matcher error = ERROR.matcher(message);
        String code = error.matches() ? error.group(1) : null;
        if (code != null && ROW_ERRORS.contains(code)) {
            String detail = message.substring(error.end(1) + " Error: ".length());
            Violation violation = code.equals("Constraint") ? violation(detail.toLowerCase(Locale.ROOT)) : null;
            return violation == null ? new Fault(Fault.Kind.ROW, message, code) : violation.fault(detail, code);
        }
        // The Appender and COMMIT report it under other names.
        if (NO_MEMORY.matcher(message).find()) {
            code = OUT_OF_MEMORY;
        }
        if ("INTERRUPT".equals(code)) {
            return new Fault(
                    Fault.Kind.TIMEOUT,
                    "the statement was ended because it took more time or memory than it may",
                    code);
        }
        return new Fault(OUT_OF_MEMORY.equals(code) ? Fault.Kind.MEMORY : Fault.Kind.OUTAGE, message, code);
    }

    private static @Nullable Violation violation(String detail) {
        if (detail.contains("not null constraint failed")) {
            return Violation.NOT_NULL;
        }
        if (detail.contains("check constraint failed")) {
            return Violation.CHECK;
        }
        if (detail.contains("violates foreign key")) {
            return Violation.REFERENCE;
        }
        return detail.contains("duplicate key") ? Violation.KEY : null;
    }
}
