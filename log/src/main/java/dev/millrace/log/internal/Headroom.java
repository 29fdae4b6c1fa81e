package dev.millrace.log.internal;

/** How the log stands with its file system. The writer measures, and any thread may ask. */
final class Headroom {
    private final Disk disk;
    private final Extent extent;

    private volatile long wantedFree;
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
        return now.free() < Math.max(wantedFree, now.margin());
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
