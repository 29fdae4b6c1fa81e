package dev.millrace.log.internal;

import dev.millrace.log.internal.LogSettings.WhenFull;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what may be deleted and when the log is full. It does no I/O, so its lock is never held for long.
 *
 * <p>Past 3/4 of the maximum size, records that nobody holds go early. At 7/8, either holds give way or the log is
 * full. The rest is a reserve for what must be written regardless. A file system that is short of room has the same
 * effects, a segment at a time.
 */
final class LogRetention {
    private static final Logger LOG = LoggerFactory.getLogger(LogRetention.class);

    private final LogSettings settings;
    private final Extent extent;
    private final Headroom headroom;
    private final List<Hold> holds = new CopyOnWriteArrayList<>();
    private final AtomicLong droppedBytes = new AtomicLong();

    private volatile boolean started;
    private volatile long reclaimable;
    private volatile boolean full;
    private boolean toldOfShortDisk;

    LogRetention(LogSettings settings, Extent extent, Headroom headroom) {
        this.headroom = headroom;
        this.settings = settings;
        this.extent = extent;
        this.reclaimable = extent.segments().start();
    }

    void start() {
        started = true;
    }

    synchronized Hold hold(String name, long offset) {
        Hold hold = new Hold(this, name, offset);
        holds.add(hold);
        return hold;
    }

    void release(Hold hold) {
        holds.remove(hold);
    }

    long reclaimable() {
        return reclaimable;
    }

    boolean full() {
        return full;
    }

    long droppedBytes() {
        return droppedBytes.get();
    }

    /** The names of the holds that, each by itself, keep the log at 7/8 of its maximum size. */
    List<String> blockers() {
        return holdersBelow(oldestWithin(7));
    }

    /** The names of the holds that keep the oldest segment. */
    List<String> holdersOfOldest() {
        return holdersBelow(afterOldest(extent.segments()));
    }

    private List<String> holdersBelow(long offset) {
        Segments segments = extent.segments();
        return holds.stream()
                .filter(hold -> segments.floor(hold.offset()) < offset)
                .map(Hold::name)
                .toList();
    }

    long lowestHold() {
        long held = Long.MAX_VALUE;
        for (Hold hold : holds) {
            held = Math.min(held, hold.offset());
        }
        return held;
    }

    /** Brings {@link #reclaimable} and {@link #full} up to date. */
    synchronized void assess(long nowMillis) {
        Segments segments = extent.segments();
        long held = segments.floor(lowestHold());
        long unwanted = unwantedAnyway(segments, nowMillis);
        long limit = Math.min(headroom.isShort() ? Math.max(unwanted, afterOldest(segments)) : unwanted, held);
        if (settings.whenFull() == WhenFull.DROP_OLDEST) {
            limit = Math.max(limit, ceiling(segments, oldestWithin(7)));
            limit = headroom.callsForDropping() ? Math.max(limit, afterOldest(segments)) : limit;
        } else {
            full = held < oldestWithin(7) || segments.start() < oldestWithin(8);
        }
        reclaimable = started ? limit : segments.start();
    }

    private long unwantedAnyway(Segments segments, long nowMillis) {
        return Math.max(segments.expiredBelow(nowMillis, settings.keepMillis()), ceiling(segments, oldestWithin(6)));
    }

    private static long afterOldest(Segments segments) {
        return segments.list().size() < 2
                ? segments.start()
                : segments.list().get(1).base();
    }

    /** Takes the oldest segment out of the log, if it may go, and returns it for deletion. */
    synchronized @Nullable Segment evict(long nowMillis, long pinned) {
        assess(nowMillis);
        Segments segments = extent.segments();
        if (segments.list().size() < 2 || segments.list().get(1).base() > Math.min(reclaimable, pinned)) {
            return null;
        }
        Segments rest = segments.withoutOldest();
        long dropped = 0;
        for (Hold hold : holds) {
            long unread = rest.start() - Math.max(hold.offset(), segments.start());
            if (unread > 0) {
                LOG.warn(
                        "The log is full and log.when_full is drop_oldest: dropped {} bytes that {} had not read.",
                        unread,
                        hold.name());
                dropped = Math.max(dropped, unread);
            }
        }
        if (dropped > 0) {
            headroom.dropped(rest.start() - segments.start());
        } else if (!toldOfShortDisk && rest.start() > unwantedAnyway(segments, nowMillis)) {
            toldOfShortDisk = true;
            LOG.warn("The disk is short of room, so records that every integration has read are deleted before "
                    + "log.keep has passed. Replays reach less far back.");
        }
        droppedBytes.addAndGet(dropped);
        extent.publish(rest);
        return segments.list().get(0);
    }

    /** The offset at which the log would start if it were that many eighths of its maximum size. */
    private long oldestWithin(int eighths) {
        return extent.synced() - settings.maxSize() / 8 * eighths;
    }

    /** Rounds up to where a segment begins, but not past the last one's base. */
    private static long ceiling(Segments segments, long offset) {
        return segments.floor(segments.endOf(segments.indexOf(offset - 1), Long.MAX_VALUE));
    }
}
