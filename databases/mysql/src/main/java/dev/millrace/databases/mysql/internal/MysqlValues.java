package dev.millrace.databases.mysql.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.value.Values;
import dev.millrace.sql.internal.schema.SqlType;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** Binds values, which the driver spells out within the statement, and says how long they make it. */
final class MysqlValues {
    /** The name under which a connection keeps its {@code max_allowed_packet}. */
    static final String PACKET_LIMIT = "max_allowed_packet";

    private static final int MAX_DECIMAL_DIGITS = 65;
    private static final int MAX_DECIMAL_SCALE = 30;

    /** For quotes and a comma, or for the whole of a number or a time. */
    private static final int BYTES_AROUND = 32;

    private MysqlValues() {}

    static void bind(PreparedStatement statement, int index, SqlType type, @Nullable Object value) throws SQLException {
        if (value == null) {
            statement.setNull(index, Types.NULL);
        } else if (value instanceof String text) {
            statement.setString(index, text);
        } else if (value instanceof Long || value instanceof Integer) {
            statement.setLong(index, ((Number) value).longValue());
        } else if (value instanceof Double number) {
            bindDouble(statement, index, number);
        } else if (value instanceof BigDecimal number) {
            bindDecimal(statement, index, type, number);
        } else if (value instanceof Boolean truth) {
            statement.setBoolean(index, truth);
        } else if (value instanceof Instant time) {
            statement.setObject(index, LocalDateTime.ofInstant(time, ZoneOffset.UTC));
        } else if (value instanceof byte[] bytes) {
            statement.setBytes(index, bytes);
        } else {
            statement.setString(index, Values.text(value));
        }
    }

    private static void bindDouble(PreparedStatement statement, int index, double number) throws SQLException {
        if (!Double.isFinite(number)) {
            throw new BadEntryException("this database has no number for " + number).withCode("22003");
        }
        statement.setDouble(index, number);
    }

    /** The server would cut short a literal with more digits than its decimals have. */
    private static void bindDecimal(PreparedStatement statement, int index, SqlType type, BigDecimal number)
            throws SQLException {
        if (number.scale() <= MAX_DECIMAL_SCALE
                && number.precision() - Math.min(0L, number.scale()) <= MAX_DECIMAL_DIGITS) {
            statement.setBigDecimal(index, number);
        } else if (type == SqlType.NUMBER) {
            bindDouble(statement, index, number.doubleValue());
        } else {
            statement.setString(index, number.toString());
        }
    }

    /** Never too few, and found without reading the value. */
    static long mostBytes(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return 2L * bytes.length + BYTES_AROUND;
        }
        boolean brief = value == null || value instanceof Long || value instanceof Double || value instanceof Instant;
        return BYTES_AROUND
                + (brief ? 0 : 3L * Values.text(requireNonNull(value)).length());
    }

    /** With the backslashes that the driver adds. */
    static long bytes(@Nullable Object value) {
        long total = BYTES_AROUND;
        if (value instanceof byte[] bytes) {
            for (byte each : bytes) {
                total += isEscaped(each) ? 2 : 1;
            }
        } else if (value != null) {
            total += Values.text(value)
                    .chars()
                    .mapToLong(c ->
                            c < 0x80 ? (isEscaped(c) ? 2 : 1) : c < 0x800 || Character.isSurrogate((char) c) ? 2 : 3)
                    .sum();
        }
        return total;
    }

    private static boolean isEscaped(int c) {
        return c == 0 || c == '\'' || c == '"' || c == '\\';
    }
}
