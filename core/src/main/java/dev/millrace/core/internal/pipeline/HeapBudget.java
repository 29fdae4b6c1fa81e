package dev.millrace.core.internal.pipeline;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * The heap that all pipelines together may fill with entries. Each draws on it through an {@link Allowance}.
 *
 * <p>Ordinary batches never wait: each pipeline has a share that is its own, and borrows more while there is some. What
 * is too heavy for that waits its turn in one lane. A destination that stalls there keeps its memory, so the others are
 * let past it where they fit, and it has to leave the lane to them for as long as it held them up.
 */
public final class HeapBudget {
    /** A process has one heap, however many nodes it runs. */
    public static final HeapBudget OF_THIS_PROCESS =
            new HeapBudget(Runtime.getRuntime().maxMemory(), System::nanoTime);

    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final long shares;
    private final long lane;
    private final long laneWithStalls;
    private final LongSupplier nanoTime;
    private final List<Turn> waiting = new ArrayList<>();
    private final List<Turn> inLane = new ArrayList<>();
    private long spare;
    private long stalledRestUntil;
    private volatile int allowances;

    /** One wait for the lane, and then one stay in it. */
    static final class Turn {
        final long wanted;
        private long weight;
        private final boolean stalledBefore;
        private long enteredAt;
        private boolean heldOthersUp;

        Turn(long weight, boolean stalledBefore) {
            this.wanted = weight;
            this.weight = weight;
            this.stalledBefore = stalledBefore;
        }
    }

    public HeapBudget(long heap, LongSupplier nanoTime) {
        this.shares = heap / 32;
        this.spare = heap / 32 * 3;
        this.lane = heap / 4;
        this.laneWithStalls = heap / 16 * 9;
        this.nanoTime = nanoTime;
        this.stalledRestUntil = nanoTime.getAsLong();
    }

    public synchronized Allowance open() {
        allowances++;
        return new Allowance(this);
    }

    synchronized void closed() {
        allowances--;
    }

    long share() {
        return shares / Math.max(1, allowances);
    }

    /** Lends at least {@code least} bytes and at most {@code most}, or none. */
    synchronized long lend(long least, long most) {
        long lent = spare < least ? 0 : Math.min(spare, most);
        spare -= lent;
        return lent;
    }

    synchronized void takeBack(long bytes) {
        spare += bytes;
    }

    /** Returns whether the turn has come. If not, it keeps its place until {@link #leave}. */
    synchronized boolean enter(Turn turn, Duration wait) throws InterruptedException {
        if (!waiting.contains(turn)) {
            waiting.add(turn);
        }
        long deadline = System.nanoTime() + wait.toNanos();
        while (!isDue(turn)) {
            inLane.forEach(other -> other.heldOthersUp |= !turn.stalledBefore);
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        waiting.remove(turn);
        turn.enteredAt = nanoTime.getAsLong();
        inLane.add(turn);
        notifyAll();
        return true;
    }

    synchronized void lighten(Turn turn, long weight) {
        turn.weight = Math.min(turn.weight, weight);
        notifyAll();
    }

    /** Gives up the lane, or the place in its queue. Returns whether the pipeline is to count as one that stalls. */
    synchronized boolean leave(Turn turn) {
        notifyAll();
        if (!inLane.remove(turn)) {
            waiting.remove(turn);
            return turn.stalledBefore;
        }
        long now = nanoTime.getAsLong();
        long stay = now - turn.enteredAt;
        if (stay >= STALL_NANOS && turn.heldOthersUp) {
            stalledRestUntil = now + stay;
        }
        return stay >= STALL_NANOS;
    }

    private boolean isDue(Turn turn) {
        long now = nanoTime.getAsLong();
        long stalled = 0;
        long working = 0;
        for (Turn other : inLane) {
            if (now - other.enteredAt >= STALL_NANOS) {
                stalled += other.weight;
            } else {
                working += other.weight;
            }
        }
        for (Turn next : waiting) {
            // Whoever would only wait for a stall to end is passed over.
            boolean fitsBesideStalls = stalled == 0 || stalled + next.weight <= laneWithStalls;
            boolean rests = next.stalledBefore && (stalled > 0 || now - stalledRestUntil < 0);
            if (fitsBesideStalls && !rests) {
                return next.equals(turn)
                        && (working == 0 || working + turn.weight <= Math.min(lane, laneWithStalls - stalled));
            }
        }
        return false;
    }
}
