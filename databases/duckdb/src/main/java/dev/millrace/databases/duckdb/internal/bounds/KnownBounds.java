package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.sql.internal.syntax.Statement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The bounds of one file's templates, which are worked out once and kept until its schema may have changed. */
public final class KnownBounds {
    private static final int MAX_TEMPLATES = 1000;

    /** The memory beside DuckDB's, from which an alarm counts, changes slowly. */
    private static final long ALARM_LIFE_NANOS = Duration.ofSeconds(1).toNanos();

    private final Map<String, WriteBounds> byText = new HashMap<>();
    private long version;
    private int changing;
    private @Nullable BooleanSupplier alarm;
    private long alarmSetAt;

    /** Work that may fail. */
    public interface Making<T> {
        T make() throws SQLException;
    }

    /** A transaction takes it before it begins, since it goes on seeing the schema of that time. */
    public synchronized long version() {
        return version;
    }

    public WriteBounds of(Statement template, long seen, Making<WriteBounds> making) throws SQLException {
        synchronized (this) {
            WriteBounds known = holds(seen) ? byText.get(template.text()) : null;
            if (known != null) {
                return known;
            }
        }
        WriteBounds made = making.make();
        synchronized (this) {
            if (holds(seen) && byText.size() < MAX_TEMPLATES) {
                byText.put(template.text(), made);
            }
        }
        return made;
    }

    private boolean holds(long seen) {
        return seen == version && changing == 0;
    }

    /** Nothing is kept from before a commit that may change the schema until after it. */
    public synchronized void changing() {
        changing++;
        version++;
        byText.clear();
    }

    public synchronized void changed() {
        changing--;
        version++;
    }

    public synchronized BooleanSupplier alarm(Making<BooleanSupplier> making) throws SQLException {
        if (alarm == null || System.nanoTime() - alarmSetAt > ALARM_LIFE_NANOS) {
            alarm = making.make();
            alarmSetAt = System.nanoTime();
        }
        return alarm;
    }
}
