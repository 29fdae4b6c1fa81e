package dev.millrace.sql.internal.database;

import dev.millrace.core.internal.DaemonThreads;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends work that runs too long, where a driver's own timeouts do not reach. */
public final class Watchdog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

    /** An interrupt is lost if it falls between two calls into a database, so it is repeated. */
    private static final long REPEAT_MILLIS = 50;

    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, DaemonThreads.named("sql-watchdog"));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
    }

    private final ScheduledFuture<?> scheduled;
    private volatile boolean fired;

    public interface Action {
        void run() throws SQLException;
    }

    /** Runs the action after the delay, and then again and again until it is closed. */
    public Watchdog(Duration delay, Action action) {
        scheduled = TIMER.scheduleWithFixedDelay(
                () -> {
                    fired = true;
                    try {
                        action.run();
                    } catch (SQLException e) {
                        LOG.debug("Could not interrupt a statement", e);
                    }
                },
                delay.toMillis(),
                REPEAT_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    public boolean fired() {
        return fired;
    }

    @Override
    public void close() {
        scheduled.cancel(false);
    }
}
