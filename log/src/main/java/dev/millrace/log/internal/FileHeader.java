package dev.millrace.log.internal;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * The first 16 bytes of every file: its kind, its format version, a checksum of those two, and a checksum of the
 * contents. The version has a checksum of its own so that a flipped bit is never mistaken for a newer format.
 */
enum FileHeader {
    SEGMENT(0x4d524c47), // "MRLG"
    CHECKPOINT(0x4d524350); // "MRCP"

    static final int SIZE = 16;

    /** A file carries this suffix until it is whole and synced. */
    static final String UNFINISHED = ".unfinished";

    private static final int VERSION = 1;

    private final int magic;

    FileHeader(int magic) {
        this.magic = magic;
    }

    /** Fills in the envelope at the start of {@code head}. The contents begin with the rest of it. */
    void seal(ByteBuffer head, Checksum contents) {
        head.putInt(0, magic).putInt(4, VERSION);
        head.putInt(8, versionChecksum(head)).putInt(12, (int) contents.getValue());
    }

    /**
     * Checks what {@link #seal} wrote.
     *
     * @throws LogException if the file has a newer format
     */
    boolean isIntact(String name, ByteBuffer head, Checksum contents) {
        if (head.getInt(0) != magic || head.getInt(8) != versionChecksum(head)) {
            return false;
        }
        if (head.getInt(4) > VERSION) {
            throw new LogException("The log's file " + name + " has format " + head.getInt(4)
                    + ", and this Millrace reads up to " + VERSION + ". Nothing was changed. Run a newer Millrace.");
        }
        return head.getInt(12) == (int) contents.getValue();
    }

    private static int versionChecksum(ByteBuffer head) {
        CRC32C checksum = new CRC32C();
        checksum.update(head.slice(0, 8));
        return (int) checksum.getValue();
    }

    /** The checksum of the contents in {@code head}, to be updated with any that follow. */
    static Checksum contents(ByteBuffer head) {
        CRC32C checksum = new CRC32C();
        checksum.update(head.slice(SIZE, head.capacity() - SIZE));
        return checksum;
    }
}
