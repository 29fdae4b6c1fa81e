package dev.millrace.sql.internal.database;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.sql.internal.database.ConnectionSource.Opened;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections to one server, under any logins, and whose turn it is. The borrower that was served longest ago goes
 * first. None gets more than half of them, and neither do all the slow ones together. No I/O happens under the lock.
 */
public final class SharedConnections {
    private static final Logger LOG = LoggerFactory.getLogger(SharedConnections.class);
    private static final ScheduledExecutorService TIMER =
            new ScheduledThreadPoolExecutor(1, DaemonThreads.named("sql-idle-connections"));

    /** A writer that is stuck runs a few quick transactions between its attempts, which must not clear it. */
    private static final int SLOW_FOR_TURNS = 8;

    private static final long FULL_FOR_NANOS = Duration.ofSeconds(10).toNanos();

    private final @Nullable Duration idleTime;

    /** In the order in which they were given back. */
    private final List<Slot> slots = new ArrayList<>();

    private final List<Waiter> waiters = new ArrayList<>();
    private int usualLimit;
    private int limitWhileFull;
    private long fullUntil = System.nanoTime();
    private long turns;
    private long movedAt = System.nanoTime();
    private boolean sweepIsDue;

    /** One destination. */
    static final class Borrower {
        private final ConnectionSource source;
        private final int size;
        private final long slowNanos;
        private int slowTurns;
        private long lastTurn;
        private int held;
        private boolean left;

        Borrower(ConnectionSource source, int size, long slowNanos) {
            this.source = source;
            this.size = size;
            this.slowNanos = slowNanos;
        }
    }

    /** The right to one connection. While it is lent, the connection in it is its borrower's alone. */
    static final class Slot {
        @Nullable
        Connection connection;

        @Nullable
        ConnectionSource openedBy;

        long openedAt;
        long returnedAt;
        private Borrower borrower;
        private boolean lent;
        private long lentAt;
        private int loginLimit = Integer.MAX_VALUE;

        private Slot(Borrower borrower) {
            this.borrower = borrower;
        }

        void disconnect() {
            try (Connection ignored = connection) {
                connection = null;
            } catch (SQLException e) {
                LOG.debug("Could not close a connection", e);
            }
        }
    }

    private static final class Waiter {
        final Borrower borrower;
        final Thread thread = Thread.currentThread();
        final long since = System.nanoTime();

        @Nullable
        Slot slot;

        Waiter(Borrower borrower) {
            this.borrower = borrower;
        }
    }

    /**
     * Starts with no connection.
     *
     * @param limit holds until the server has named its own
     * @param idleTime after which an unused connection is closed; null for never
     */
    public SharedConnections(int limit, @Nullable Duration idleTime) {
        this.usualLimit = limit;
        this.idleTime = idleTime;
    }

    /** Waits for as long as the line moves, since a timeout would only send the borrower to join it again. */
    Slot take(Borrower borrower, Duration timeout) throws SQLException {
        Waiter waiter = new Waiter(borrower);
        synchronized (this) {
            waiters.add(waiter);
            serve();
        }
        while (true) {
            long left;
            synchronized (this) {
                if (waiter.slot != null) {
                    return waiter.slot;
                }
                boolean moving = borrower.held < borrower.size && movedAt - waiter.since > 0;
                left = (moving ? movedAt : waiter.since) + timeout.toNanos() - System.nanoTime();
                if (borrower.left || waiter.thread.isInterrupted()) {
                    waiters.remove(waiter);
                    throw new SQLException("the destination is closed", "08003");
                }
                if (left <= 0) {
                    waiters.remove(waiter);
                    throw new SQLException(
                            "no connection within pool_timeout (" + timeout.toMillis() + " ms)", "08001");
                }
            }
            LockSupport.parkNanos(this, left);
        }
    }

    private void serve() {
        waiters.sort(Comparator.comparingLong(waiter -> waiter.borrower.lastTurn));
        long now = System.nanoTime();
        int limit = limit();
        int half = Math.max(1, limit / 2);
        long lent = count(slot -> slot.lent);
        long lentToSlow = count(slot -> slot.lent && slot.borrower.slowTurns > 0);
        for (int i = 0; i < waiters.size() && lent < limit; i++) {
            Borrower borrower = waiters.get(i).borrower;
            boolean slow = borrower.slowTurns > 0;
            if (borrower.left || borrower.held >= Math.min(borrower.size, half) || (slow && lentToSlow >= half)) {
                continue;
            }
            Slot slot = slotFor(borrower);
            if (slot != null) {
                lend(slot, waiters.remove(i--), now);
                lent++;
                lentToSlow += slow ? 1 : 0;
            }
        }
    }

    /** The login's connection that was used last, so that spare ones grow old; else room for a new one. */
    private @Nullable Slot slotFor(Borrower borrower) {
        Slot oldest = null;
        int ofLogin = 0;
        int loginLimit = Integer.MAX_VALUE;
        for (int i = slots.size() - 1; i >= 0; i--) {
            Slot slot = slots.get(i);
            if (slot.borrower.source.equals(borrower.source)) {
                if (!slot.lent) {
                    return slot;
                }
                ofLogin++;
                loginLimit = Math.min(loginLimit, slot.loginLimit);
            } else if (!slot.lent) {
                oldest = slot;
            }
        }
        if (ofLogin >= loginLimit) {
            return null;
        }
        if (slots.size() >= limit()) {
            return oldest;
        }
        Slot added = new Slot(borrower);
        slots.add(added);
        return added;
    }

    private void lend(Slot slot, Waiter waiter, long now) {
        if (slot.connection == null || !slot.borrower.source.equals(waiter.borrower.source)) {
            // Until the server has said how many this login may have, it gets no further one.
            slot.loginLimit = 1;
        }
        slot.borrower = waiter.borrower;
        slot.lent = true;
        slot.lentAt = now;
        waiter.borrower.held++;
        waiter.borrower.lastTurn = ++turns;
        waiter.slot = slot;
        LockSupport.unpark(waiter.thread);
    }

    synchronized void fill(Slot slot, Opened opened) {
        slot.connection = opened.connection();
        slot.openedBy = slot.borrower.source;
        slot.openedAt = System.nanoTime();
        slot.loginLimit = opened.loginLimit();
        usualLimit = opened.serverLimit();
        serve();
    }

    /** The server is full. If we have connections, they are the limit for a while. */
    synchronized boolean makeDoWithOthers() {
        int open = (int) count(slot -> slot.connection != null);
        if (open > 0) {
            limitWhileFull = open;
            fullUntil = System.nanoTime() + FULL_FOR_NANOS;
        }
        return open > 0;
    }

    private int limit() {
        return fullUntil - System.nanoTime() > 0 ? Math.min(limitWhileFull, usualLimit) : usualLimit;
    }

    void giveBack(Slot slot, boolean keep) {
        if (!keep) {
            slot.disconnect();
        }
        synchronized (this) {
            long now = System.nanoTime();
            boolean slow = now - slot.lentAt >= slot.borrower.slowNanos;
            slot.borrower.slowTurns = slow ? SLOW_FOR_TURNS : Math.max(0, slot.borrower.slowTurns - 1);
            slot.borrower.held--;
            slot.lent = false;
            slot.returnedAt = now;
            slots.remove(slot);
            boolean kept = keep && !slot.borrower.left && slots.size() < limit();
            if (kept) {
                slots.add(slot);
                movedAt = now;
                sweepLater();
            }
            serve();
            if (kept) {
                return;
            }
        }
        slot.disconnect();
    }

    /** Ends the borrower's waits, and closes the connections that it was the last to use. */
    void leave(Borrower borrower) {
        synchronized (this) {
            borrower.left = true;
            waiters.stream()
                    .filter(waiter -> waiter.borrower.equals(borrower))
                    .forEach(waiter -> LockSupport.unpark(waiter.thread));
        }
        closeIdle(slot -> slot.borrower.equals(borrower));
    }

    private synchronized void sweepLater() {
        Duration idle = idleTime;
        if (idle != null && !sweepIsDue && !slots.isEmpty()) {
            sweepIsDue = true;
            var unused = TIMER.schedule(() -> sweep(idle), idle.toNanos() / 4, TimeUnit.NANOSECONDS);
        }
    }

    private void sweep(Duration idle) {
        closeIdle(slot -> System.nanoTime() - slot.returnedAt >= idle.toNanos());
        synchronized (this) {
            sweepIsDue = false;
            sweepLater();
        }
    }

    private void closeIdle(Predicate<Slot> unwanted) {
        List<Slot> closing;
        synchronized (this) {
            closing = slots.stream()
                    .filter(slot -> !slot.lent && unwanted.test(slot))
                    .toList();
            slots.removeAll(closing);
            serve();
        }
        closing.forEach(Slot::disconnect);
    }

    private long count(Predicate<Slot> which) {
        return slots.stream().filter(which).count();
    }
}
