package dev.millrace.log.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.Checksum;

/** A checkpoint that arrives from the leader in parts. A call that fails for lack of room can be repeated. */
public final class IncomingCheckpoint {
    private static final String NAME = "incoming.checkpoint" + FileHeader.UNFINISHED;

    private final Disk disk;
    private final LogWriter writer;
    private final long offset;
    private final long pin;
    private final ByteBuffer header;
    private final Checksum contents;
    private long written;

    IncomingCheckpoint(Disk disk, LogWriter writer, long offset, long oldestNeeded) {
        this.disk = disk;
        this.writer = writer;
        this.offset = offset;
        this.pin = Math.min(offset, oldestNeeded);
        this.header = CheckpointFile.header(offset, oldestNeeded);
        this.contents = FileHeader.contents(header);
    }

    public void add(ByteBuffer part) throws IOException {
        try (DiskFile file = written == 0 ? disk.create(NAME) : disk.open(NAME)) {
            file.write(part.duplicate(), CheckpointFile.HEADER_SIZE + written);
            file.sync();
        }
        contents.update(part.duplicate());
        written += part.remaining();
    }

    /** Puts it in force. It has had a part, and the records below its offset have been written. */
    public void finish() throws IOException {
        try (DiskFile file = disk.open(NAME)) {
            FileHeader.CHECKPOINT.seal(header, contents);
            file.write(header.clear(), 0);
            file.sync();
        }
        writer.adopt(NAME, offset, pin);
    }
}
