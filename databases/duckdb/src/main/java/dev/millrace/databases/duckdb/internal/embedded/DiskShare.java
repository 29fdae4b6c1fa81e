package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.pipeline.PausedException;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * How far the embedded database may fill the disk that it shares with the log. What the log takes counts as left to it:
 * only writing rows lets its records go, so pausing because of them would never end.
 */
final class DiskShare {
    /** Well below what the log leaves free when it refuses messages. */
    private static final long MAX_WORKING_ROOM = 32 << 20;

    /** Somewhat above that. */
    private static final long MAX_UNTOUCHED = 160 << 20;

    private DiskShare() {}

    /** Throws {@link PausedException} if no more rows are to be written. */
    static void require(Path dataDirectory, long minFreeDisk) {
        File directory = dataDirectory.toFile();
        long free = directory.getUsableSpace();
        if (free >= minFreeDisk) {
            return;
        }
        long workingRoom = Math.min(Math.min(minFreeDisk, MAX_WORKING_ROOM), directory.getTotalSpace() / 32);
        long lacking = free < workingRoom ? workingRoom : minFreeDisk;
        if (free < workingRoom || free + sizeOf(new File(directory, "log")) < minFreeDisk) {
            throw new PausedException("less than " + (lacking >> 20) + " MiB is free under " + dataDirectory
                    + "; free some space, or set history.keep");
        }
    }

    /** How much a task that can be refused may still write. The log gives way to it, but must not come to refuse messages. */
    static long spare(Path dataDirectory, long minFreeDisk) {
        File directory = dataDirectory.toFile();
        long free = directory.getUsableSpace();
        long untouched = Math.min(Math.min(minFreeDisk, MAX_UNTOUCHED), directory.getTotalSpace() / 6);
        return Math.min(free - untouched, free + sizeOf(new File(directory, "log")) - minFreeDisk);
    }

    private static long sizeOf(File directory) {
        File[] files = directory.listFiles();
        return files == null ? 0 : Arrays.stream(files).mapToLong(File::length).sum();
    }
}
