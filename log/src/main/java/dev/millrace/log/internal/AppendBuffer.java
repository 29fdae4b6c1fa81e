package dev.millrace.log.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Records on their way from the appender to the writer, in a chain of pooled chunks.
 *
 * <p>The appender owns the bytes from {@link #end} on and the writer those below. Handing a record over is one
 * release store, which needs neither a lock nor a fence.
 */
final class AppendBuffer {
    /** Past this many unsynced bytes the appender is asked to pause. */
    static final int LAG_LIMIT = 16 << 20;

    private static final int CHUNK_SIZE = 64 << 10;

    private static final class Chunk {
        final ByteBuffer bytes = ByteBuffer.allocate(CHUNK_SIZE);
        long base;
        volatile @Nullable Chunk next;

        int indexOf(long offset) {
            return (int) (offset - base);
        }

        /** The chunk, from this one on, that holds an appended byte. */
        Chunk find(long offset) {
            Chunk chunk = this;
            for (Chunk later = next; later != null && later.base <= offset; later = later.next) {
                chunk = later;
            }
            return chunk;
        }
    }

    private final long epoch;
    private final AtomicLong end;
    private final Queue<Chunk> pool = new ArrayBlockingQueue<>(LAG_LIMIT / CHUNK_SIZE + 16);

    // The appender's.
    private final CRC32C checksum = new CRC32C();
    private Chunk newest = new Chunk();

    // The writer's.
    private Chunk oldest = newest;

    AppendBuffer(long epoch, long start) {
        this.epoch = epoch;
        this.end = new AtomicLong(start);
        newest.base = start;
    }

    long end() {
        return end.getAcquire();
    }

    long append(ByteBuffer body) {
        int first = body.position();
        int length = body.remaining();
        if (length > RecordHeader.MAX_LENGTH) {
            throw new IllegalArgumentException("A record of " + length + " bytes is over the limit of 512 MiB");
        }
        checksum.reset();
        checksum.update(body);
        body.position(first);

        long offset = end.getPlain();
        // A header is never split, so that the writer can read and mark it in place.
        int index = room(offset, RecordHeader.SIZE);
        RecordHeader.write(newest.bytes, index, epoch, offset, length, (int) checksum.getValue());
        long bodyOffset = offset + RecordHeader.SIZE;
        for (int copied = 0; copied < length; ) {
            index = room(bodyOffset + copied, 1);
            int count = Math.min(length - copied, CHUNK_SIZE - index);
            newest.bytes.put(index, body, first + copied, count);
            copied += count;
        }
        end.setRelease(bodyOffset + length);
        return offset;
    }

    /** Returns the offset's index in the newest chunk, after adding one if fewer bytes than needed are left. */
    private int room(long offset, int needed) {
        if (CHUNK_SIZE - newest.indexOf(offset) < needed) {
            Chunk chunk = Objects.requireNonNullElseGet(pool.poll(), Chunk::new);
            chunk.base = offset;
            newest.next = chunk;
            newest = chunk;
        }
        return newest.indexOf(offset);
    }

    /** The first boundary between records that is at or past {@code wanted}, walking from the one at {@code from}. */
    long boundary(long from, long wanted) {
        long offset = from;
        Chunk chunk = oldest;
        while (offset < wanted) {
            chunk = chunk.find(offset);
            offset += RecordHeader.SIZE + RecordHeader.length(chunk.bytes, chunk.indexOf(offset));
        }
        return offset;
    }

    /** Writes the records from one boundary to another. Everything below {@code from} must have been synced. */
    void write(long from, long to, DiskFile file, Segment segment) throws IOException {
        Chunk chunk = oldest.find(from);
        RecordHeader.markFirstOfWrite(chunk.bytes, chunk.indexOf(from), epoch, from);
        for (long offset = from; offset < to; ) {
            chunk = chunk.find(offset);
            Chunk next = chunk.next;
            long limit = next == null ? to : Math.min(to, next.base);
            file.write(chunk.bytes.slice(chunk.indexOf(offset), (int) (limit - offset)), segment.filePosition(offset));
            offset = limit;
        }
    }

    /** Recycles the chunks that lie wholly below the offset. */
    void release(long offset) {
        for (Chunk next = oldest.next; next != null && next.base <= offset; next = oldest.next) {
            oldest.next = null;
            pool.offer(oldest);
            oldest = next;
        }
    }
}
