package dev.millrace.cluster.internal;

import dev.millrace.log.internal.Volume;
import java.util.List;

/**
 * How much of Raft's log is kept once it has been applied. A member that was away catches up from it cheaply, but it must
 * not fill the others' disks or heaps: past a bound, that member takes a fresh copy instead.
 */
final class RaftLogPurge {
    private static final long MAX_BYTES = 1L << 30;

    /** Ratis has each entry's place in the heap. */
    private static final long MAX_ENTRIES = 200_000;

    /** A member that restarts goes on from a little before where it was. */
    private static final long SLACK_BYTES = 16 << 20;

    private RaftLogPurge() {}

    /**
     * Returns the last index to delete, or -1.
     *
     * @param saved nothing after it goes
     * @param committedByAll what follows it stays within the bounds
     * @param reserved what follows it stays while the disk has room
     */
    static long upTo(List<RaftSegment> segments, Volume volume, long saved, long committedByAll, long reserved) {
        boolean shortOfDisk = volume.free() < volume.margin() / 2;
        long bound = Math.min(MAX_BYTES, volume.size() / 16);
        long bytes = segments.stream()
                .mapToLong(segment -> segment.file().toFile().length())
                .sum();
        long last = -1;
        for (RaftSegment segment : segments) {
            boolean overBounds = bytes > bound || saved - segment.first() > MAX_ENTRIES;
            boolean unneeded = segment.last() < committedByAll && bytes > SLACK_BYTES;
            if (segment.last() >= saved || !(shortOfDisk || (segment.last() < reserved && (overBounds || unneeded)))) {
                break;
            }
            bytes -= segment.file().toFile().length();
            last = segment.last();
        }
        return last;
    }
}
