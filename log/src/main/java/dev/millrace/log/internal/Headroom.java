package dev.millrace.log.internal;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** How the log stands with its file system. The writer measures, and any thread may ask. */
final class Headroom {
    /** Before a segment goes, the broker may have to copy from it and write a checkpoint. */
    private static final int SECONDS_FOR_A_DELETION = 10;

    private final Disk disk;
    private final Extent extent;
    private final Semaphore deletions = new Semaphore(0);

    private volatile long wantedFree;
    private volatile long wantedForAFile;
    private volatile Volume volume = Volume.UNKNOWN;

    /** The offset at which the log would have filled the volume. Only others' files and deletions move it. */
    private volatile long brim;

    /** Where the brim must come to before more held records are dropped. */
    private long expectedBrim = Long.MIN_VALUE;

    Headroom(Disk disk, Extent extent) {
        this.disk = disk;
        this.extent = extent;
        measure();
    }

    void leaveFree(long bytes) {
        wantedFree = bytes;
    }

    /** Returns when a file of that size fits beside the reserve, or when the writer has stopped deleting for it. */
    synchronized void makeRoom(long bytes) throws InterruptedException {
        Volume now = disk.volume();
        long logSize = extent.synced() - extent.segments().start();
        if (now.free() + logSize < bytes) {
            // Records would go in vain.
            return;
        }
        deletions.drainPermits();
        wantedForAFile = bytes + now.reserve();
        try {
            boolean deleting = true;
            while (deleting && disk.volume().free() < wantedForAFile) {
                deleting = deletions.tryAcquire(SECONDS_FOR_A_DELETION, TimeUnit.SECONDS);
            }
        } finally {
            wantedForAFile = 0;
        }
    }

    void deleted() {
        if (wantedForAFile > 0) {
            deletions.release();
        }
    }

    void measure() {
        Volume now = disk.volume();
        volume = now;
        brim = extent.synced() + now.free();
        if (brim >= expectedBrim) {
            expectedBrim = Long.MIN_VALUE;
        }
    }

    /** Whether records that nobody holds should go early. */
    boolean isShort() {
        Volume now = volume;
        return now.free() < Math.max(Math.max(wantedFree, wantedForAFile), now.margin());
    }

    /** Whether a log that ends at this offset is into the reserve. */
    boolean isExhaustedAt(long end) {
        return end > brim - volume.reserve();
    }

    /** The last message that is taken may have half of the reserve. */
    boolean fits(long end, long bytes) {
        return end + bytes <= brim - volume.reserve() / 2;
    }

    /**
     * Whether held records should go, if they may. That starts before messages are refused. It stops when dropping
     * frees nothing, as under a snapshot of the file system, since all of them would go in vain.
     */
    boolean callsForDropping() {
        Volume now = volume;
        return now.free() < now.reserve() / 2 * 3 && expectedBrim == Long.MIN_VALUE;
    }

    void dropped(long bytes) {
        expectedBrim = brim + bytes / 2;
    }
}
