package dev.millrace.sql.internal.database;

import dev.millrace.sql.internal.database.ConnectionSource.Opened;
import dev.millrace.sql.internal.database.SharedConnections.Borrower;
import dev.millrace.sql.internal.database.SharedConnections.Slot;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Lends one destination its connections, out of those that it shares with the others on its server. */
public final class Pool implements AutoCloseable {
    /** One that has lain for longer may have been dropped by the server, or by a firewall. */
    private static final long TRUSTED_NANOS = Duration.ofMillis(500).toNanos();

    /** So that renewed certificates and a role's new settings take effect. */
    private static final long LIFETIME_NANOS = Duration.ofMinutes(30).toNanos();

    /** Twice what a joined commit aims at. */
    private static final long SLOW_NANOS = Duration.ofSeconds(3).toNanos();

    private final SharedConnections shared;
    private final ConnectionSource source;
    private final Borrower borrower;
    private final Timeouts timeouts;

    public Pool(SharedConnections shared, ConnectionSource source, int size, Timeouts timeouts) {
        this.shared = shared;
        this.source = source;
        this.timeouts = timeouts;
        this.borrower =
                new Borrower(source, size, Math.min(SLOW_NANOS, timeouts.query().toNanos()));
    }

    public Lease borrow() throws SQLException {
        return borrow(false);
    }

    /** Logs in anew, which shows that the password and the certificates still work. */
    public Lease borrowNew() throws SQLException {
        return borrow(true);
    }

    private Lease borrow(boolean anew) throws SQLException {
        while (true) {
            Slot slot = shared.take(borrower, timeouts.pool());
            Connection connection = null;
            try {
                connection = connect(slot, anew);
                return new Lease(connection, reusable -> release(slot, reusable));
            } catch (SQLException e) {
                if (!source.isServerFull(e) || !shared.makeDoWithOthers()) {
                    throw e;
                }
            } finally {
                if (connection == null) {
                    shared.giveBack(slot, false);
                }
            }
        }
    }

    private Connection connect(Slot slot, boolean anew) throws SQLException {
        Connection kept = slot.connection;
        if (kept != null && !anew && source.equals(slot.openedBy) && isSound(slot, kept)) {
            return kept;
        }
        slot.disconnect();
        Opened opened = source.open();
        shared.fill(slot, opened);
        return opened.connection();
    }

    private boolean isSound(Slot slot, Connection connection) throws SQLException {
        long now = System.nanoTime();
        return now - slot.openedAt < LIFETIME_NANOS
                && (now - slot.returnedAt < TRUSTED_NANOS || connection.isValid(Timeouts.seconds(timeouts.connect())));
    }

    private void release(Slot slot, boolean reusable) throws SQLException {
        boolean keep = false;
        try {
            keep = reusable && isOpen(slot.connection);
        } finally {
            shared.giveBack(slot, keep);
        }
    }

    private static boolean isOpen(@Nullable Connection connection) throws SQLException {
        return connection != null && !connection.isClosed();
    }

    @Override
    public void close() {
        shared.leave(borrower);
    }
}
