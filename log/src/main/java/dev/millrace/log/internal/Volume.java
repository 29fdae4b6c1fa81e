package dev.millrace.log.internal;

import java.io.File;
import java.nio.file.Path;

/**
 * A file system at one moment, in bytes.
 *
 * @param free as far as this user may fill it
 */
public record Volume(long size, long free) {
    /** One that does not tell. It is known to be full only when a write fails. */
    public static final Volume UNKNOWN = new Volume(Long.MAX_VALUE / 2, Long.MAX_VALUE / 2);

    /** The one that holds the path, or will once that is created. */
    public static Volume of(Path path) {
        File file = path.toAbsolutePath().toFile();
        long size = file.getTotalSpace();
        if (size > 0) {
            return new Volume(size, file.getUsableSpace());
        }
        return file.exists() || file.getParentFile() == null
                ? UNKNOWN
                : of(file.getParentFile().toPath());
    }

    /** With less free than this, records that nobody holds give way to whoever else needs the room. */
    public long margin() {
        return Math.min(512 << 20, size / 4);
    }

    /**
     * New messages leave this much free. Making room takes room: for checkpoints, for copies of old messages that are
     * still wanted, and for the rows and positions that let records go.
     */
    long reserve() {
        return Math.min(128 << 20, size / 8);
    }
}
