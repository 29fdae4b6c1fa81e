package dev.millrace.core.internal.query;

import java.nio.file.Path;
import java.util.UUID;

/** Where results wait for their clients: small ones in memory, and the others in files, each kind within a bound. */
public final class SpoolSpace {
    private static final long MAX_MEMORY_BYTES = 16L << 20;
    private static final long MAX_DISK_BYTES = 16L << 30;

    private final Path directory;
    private final long reserve;
    private long memory;
    private long disk;

    /** Files take at most half of what is free beyond the reserve, which is in bytes. */
    public SpoolSpace(Path directory, long reserve) {
        this.directory = directory;
        this.reserve = reserve;
    }

    public Spool newSpool() {
        return new Spool(this);
    }

    /** The bytes of all results that are being kept. */
    public synchronized long used() {
        return memory + disk;
    }

    Path newFile() {
        return directory.resolve(UUID.randomUUID() + ".result");
    }

    synchronized boolean takeMemory(long bytes) {
        boolean fits = memory + bytes <= MAX_MEMORY_BYTES;
        memory += fits ? bytes : 0;
        return fits;
    }

    synchronized void takeDisk(long bytes) {
        if (disk + bytes > Math.min(MAX_DISK_BYTES, directory.toFile().getUsableSpace() - reserve - bytes)) {
            throw new QueryException(
                    QueryException.Reason.TOO_LARGE,
                    "there is no room on the disk for the result; ask for fewer rows, or free some space");
        }
        disk += bytes;
    }

    synchronized void giveBack(long memoryBytes, long diskBytes) {
        memory -= memoryBytes;
        disk -= diskBytes;
    }
}
