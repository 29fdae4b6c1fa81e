package dev.millrace.connectors.parquet.internal;

import java.time.Duration;

/** Foresees how large a file will be, from how well the last one was compressed. Any thread may use it. */
final class FileSizes {
    /** In a smaller file, the headers would mislead. */
    private static final long TELLING_BYTES = 32 << 10;

    /** Bounds the disk that a roll takes while it is made, however well it compresses. */
    private static final long MAX_RAW_BYTES = 2L << 30;

    private final Duration every;
    private final long size;
    private double ratio = 1;
    private double rawBytesOfAnEntry = 128;

    FileSizes(Duration every, long size) {
        this.every = every;
        this.size = size;
    }

    Duration every() {
        return every;
    }

    /** How many bytes of entries fill a file. */
    synchronized long rawBytesInAFile() {
        return (long) Math.min(MAX_RAW_BYTES, size / ratio);
    }

    synchronized long entriesInAFile() {
        return Math.max(1, (long) (rawBytesInAFile() / rawBytesOfAnEntry));
    }

    synchronized void wrote(long entries, long rawBytes, long fileBytes) {
        if (rawBytes >= TELLING_BYTES && fileBytes > 0) {
            ratio = (double) fileBytes / rawBytes;
            rawBytesOfAnEntry = (double) rawBytes / entries;
        }
    }
}
