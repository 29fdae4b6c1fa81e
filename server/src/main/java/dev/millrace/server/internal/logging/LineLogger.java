package dev.millrace.server.internal.logging;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.server.internal.Failures;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** One line for each event, whatever a client, a database or a library puts in its text. */
final class LineLogger extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1L;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSXXX", Locale.ROOT)
            .withZone(ZoneId.systemDefault());

    static volatile boolean verbose;
    static volatile boolean hushed;

    private final boolean ours;

    LineLogger(String name) {
        this.name = name;
        this.ours = name.startsWith("dev.millrace.");
    }

    @Override
    public boolean isTraceEnabled() {
        return false;
    }

    /** Never for libraries, whose debug lines hold headers and passwords. */
    @Override
    public boolean isDebugEnabled() {
        return ours && verbose;
    }

    @Override
    public boolean isInfoEnabled() {
        return (ours && !hushed) || verbose;
    }

    /** Clients of other systems warn at every retry of what an integration reports once. */
    @Override
    public boolean isWarnEnabled() {
        return ours || verbose;
    }

    @Override
    public boolean isErrorEnabled() {
        return true;
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
        return null;
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            String pattern,
            Object @Nullable [] arguments,
            @Nullable Throwable failure) {
        System.err.println(line(Instant.now(), level, MessageFormatter.basicArrayFormat(pattern, arguments), failure));
    }

    String line(Instant time, Level level, String message, @Nullable Throwable failure) {
        String text = ours ? message : name.substring(name.lastIndexOf('.') + 1) + ": " + message;
        if (failure != null) {
            text += ": " + (failure instanceof MillraceException ? failure.getMessage() : Failures.reason(failure));
        }
        StringBuilder line = new StringBuilder(TIME.format(time))
                .append(level.name().length() == 4 ? " " + level + "  " : " " + level + " ")
                .append(Printable.escape(text));
        if (failure != null && (verbose || isBug(failure))) {
            StringWriter trace = new StringWriter();
            failure.printStackTrace(new PrintWriter(trace));
            trace.toString().lines().forEach(frame -> line.append("\n    ").append(Printable.escape(frame.strip())));
        }
        return line.toString();
    }

    private static boolean isBug(Throwable failure) {
        return !(failure instanceof MillraceException
                || failure instanceof IOException
                || failure instanceof SQLException);
    }
}
