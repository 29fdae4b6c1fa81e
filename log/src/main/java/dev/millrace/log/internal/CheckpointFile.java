package dev.millrace.log.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.stream.LongStream;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** One checkpoint's file, which is written and read a slice at a time. */
final class CheckpointFile {
    static final int HEADER_SIZE = FileHeader.SIZE + 16;
    /** One turn writes and syncs this much at most, so that a large state does not hold up acknowledgements. */
    private static final int SLICE = 1 << 20;

    private final Checkpoint checkpoint;
    private final ByteBuffer header;
    private final Checksum contents;
    /** Drawn from the state and not yet written, so that a write that finds the disk full can be repeated. */
    private final ByteBuffer slice = ByteBuffer.allocate(SLICE);

    private ByteBuffer part = ByteBuffer.allocate(0);
    private long written;

    CheckpointFile(Checkpoint checkpoint) {
        this.checkpoint = checkpoint;
        header = header(checkpoint.offset(), checkpoint.oldestNeeded());
        contents = FileHeader.contents(header);
    }

    /** Still to be sealed. */
    static ByteBuffer header(long offset, long oldestNeeded) {
        return ByteBuffer.allocate(HEADER_SIZE)
                .putLong(FileHeader.SIZE, offset)
                .putLong(FileHeader.SIZE + 8, oldestNeeded);
    }

    Checkpoint checkpoint() {
        return checkpoint;
    }

    /** Writes and syncs the next slice. Returns whether the file is whole. */
    boolean writeSlice(Disk disk, String name) throws IOException {
        while (slice.hasRemaining() && hasMore()) {
            int count = Math.min(slice.remaining(), part.remaining());
            contents.update(part.array(), part.position(), count);
            slice.put(part.array(), part.position(), count);
            part.position(part.position() + count);
        }
        boolean last = !hasMore();
        try (DiskFile file = written == 0 ? disk.create(name) : disk.open(name)) {
            if (written == 0 || last) {
                FileHeader.CHECKPOINT.seal(header, contents);
                file.write(header.clear(), 0);
            }
            file.write(slice.slice(0, slice.position()), HEADER_SIZE + written);
            file.sync();
        }
        written += slice.position();
        slice.clear();
        return last;
    }

    private boolean hasMore() {
        while (!part.hasRemaining() && checkpoint.state().hasNext()) {
            part = ByteBuffer.wrap(checkpoint.state().next());
        }
        return part.hasRemaining();
    }

    /** Checks the whole file, and returns null if it is broken. The state is read again as it is asked for. */
    static @Nullable Checkpoint read(Disk disk, String name) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(HEADER_SIZE);
        long size;
        try (DiskFile file = disk.open(name)) {
            file.read(header, 0);
            size = file.size();
        }
        Checksum contents = FileHeader.contents(header);
        for (long position = HEADER_SIZE; position < size; position += SLICE) {
            contents.update(readSlice(disk, name, position, size));
        }
        if (header.hasRemaining() || !FileHeader.CHECKPOINT.isIntact(name, header, contents)) {
            return null;
        }
        Iterator<byte[]> state = LongStream.iterate(HEADER_SIZE, at -> at < size, at -> at + SLICE)
                .mapToObj(position -> {
                    try {
                        return readSlice(disk, name, position, size);
                    } catch (IOException e) {
                        throw LogException.unreadable(disk, e);
                    }
                })
                .iterator();
        return new Checkpoint(header.getLong(FileHeader.SIZE), header.getLong(FileHeader.SIZE + 8), state);
    }

    private static byte[] readSlice(Disk disk, String name, long position, long size) throws IOException {
        byte[] bytes = new byte[(int) Math.min(SLICE, size - position)];
        try (DiskFile file = disk.open(name)) {
            file.read(ByteBuffer.wrap(bytes), position);
        }
        return bytes;
    }
}
