package dev.millrace.log.internal;

import java.io.IOException;
import java.io.InputStream;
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

        /** How many of the appended bytes between the two are in this chunk. */
        int count(long from, long to) {
            Chunk later = next;
            return (int) ((later == null ? to : Math.min(to, later.base)) - from);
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
    private final Queue<Chunk> pool;

    // The appender's.
    private final CRC32C checksum = new CRC32C();
    private Chunk newest = new Chunk();

    // The writer's.
    private Chunk oldest = newest;

    AppendBuffer(long epoch, long start, boolean replicated) {
        // A leader has two of these, and the cluster's entries in its heap besides.
        this.pool = new ArrayBlockingQueue<>((replicated ? 0 : LAG_LIMIT / CHUNK_SIZE) + 16);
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

    /** Appends one record as {@link #copy} gave it on another member, and checks it on the way. */
    void appendEncoded(InputStream record) throws IOException {
        long offset = end.getPlain();
        int header = room(offset, RecordHeader.SIZE);
        ByteBuffer first = newest.bytes;
        if (record.readNBytes(first.array(), first.arrayOffset() + header, RecordHeader.SIZE) < RecordHeader.SIZE
                || !RecordHeader.isValid(first, header, epoch, offset)) {
            throw new IOException("no record begins at offset " + offset);
        }
        int length = RecordHeader.length(first, header);
        long bodyOffset = offset + RecordHeader.SIZE;
        checksum.reset();
        for (int copied = 0; copied < length; ) {
            int index = room(bodyOffset + copied, 1);
            int count = Math.min(length - copied, CHUNK_SIZE - index);
            checksum.update(newest.bytes.array(), index, record.readNBytes(newest.bytes.array(), index, count));
            copied += count;
        }
        if ((int) checksum.getValue() != RecordHeader.checksum(first, header)) {
            throw new IOException("the record at offset " + offset + " fails its checksum");
        }
        end.setRelease(bodyOffset + length);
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

    /** Has the record at the offset say that everything before it has been synced. */
    void markFirstOfWrite(long offset) {
        Chunk chunk = oldest.find(offset);
        RecordHeader.markFirstOfWrite(chunk.bytes, chunk.indexOf(offset), epoch, offset);
    }

    /** Writes the records from one boundary to another. */
    void write(long from, long to, DiskFile file, Segment segment) throws IOException {
        Chunk chunk = oldest;
        for (long offset = from; offset < to; ) {
            chunk = chunk.find(offset);
            int count = chunk.count(offset, to);
            file.write(chunk.bytes.slice(chunk.indexOf(offset), count), segment.filePosition(offset));
            offset += count;
        }
    }

    /** The appended bytes from one offset to another. */
    byte[] copy(long from, long to) {
        byte[] bytes = new byte[(int) (to - from)];
        Chunk chunk = oldest;
        for (long offset = from; offset < to; ) {
            chunk = chunk.find(offset);
            int count = chunk.count(offset, to);
            chunk.bytes.get(chunk.indexOf(offset), bytes, (int) (offset - from), count);
            offset += count;
        }
        return bytes;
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
