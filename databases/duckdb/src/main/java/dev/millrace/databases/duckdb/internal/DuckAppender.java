package dev.millrace.databases.duckdb.internal;

import dev.millrace.core.internal.value.Values;
import dev.millrace.sql.internal.database.BulkLoad;
import dev.millrace.sql.internal.schema.SqlType;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.function.IntConsumer;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/** Loads rows with the Appender, which is a hundred times as fast as DuckDB's INSERT. */
public final class DuckAppender implements BulkLoad {
    private final DuckDBAppender appender;
    private final SqlType[] types;
    private final IntConsumer lengths;

    /** Tells the length of each text and blob. */
    public DuckAppender(DuckDBAppender appender, List<SqlType> types, IntConsumer lengths) {
        this.lengths = lengths;
        this.appender = appender;
        this.types = types.toArray(SqlType[]::new);
    }

    @Override
    public void add(List<@Nullable Object[]> rows) throws SQLException {
        for (@Nullable Object[] row : rows) {
            appender.beginRow();
            for (int i = 0; i < types.length; i++) {
                append(types[i], row[i]);
            }
            appender.endRow();
        }
    }

    private DuckDBAppender append(SqlType type, @Nullable Object value) throws SQLException {
        if (value == null) {
            return appender.appendNull();
        }
        return switch (type) {
            case TEXT, JSON, NUMBER, VARYING -> {
                String text = Values.text(value);
                lengths.accept(text.length());
                yield appender.append(text);
            }
            case BOOLEAN -> appender.append((Boolean) value);
            case INTEGER -> appender.append(((Long) value).intValue());
            case BIGINT -> appender.append((Long) value);
            case DOUBLE -> appender.append((Double) value);
            case TIME -> appender.appendEpochMicros(micros((Instant) value));
            case BYTES -> {
                lengths.accept(((byte[]) value).length);
                yield appender.append((byte[]) value);
            }
        };
    }

    private static long micros(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.get(ChronoField.MICRO_OF_SECOND);
    }

    @Override
    public void finish() throws SQLException {
        try (appender) {
            // Closing flushes too, but swallows a violated constraint.
            appender.flush();
        }
    }
}
