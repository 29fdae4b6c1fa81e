package dev.millrace.log.internal;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** Finds and verifies the records of one segment, through a buffer whose reads grow while access is sequential. */
final class SegmentScanner implements AutoCloseable {
    private static final int MIN_READ = 2 << 10;

    /** Every reader keeps a buffer this large. A larger record passes through it in pieces. */
    static final int MAX_READ = 64 << 10;

    private final Segment segment;
    private final DiskFile file;
    private final CRC32C checksum = new CRC32C();

    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private long bufferOffset = -1;
    private int readSize = MIN_READ;

    /** A reader that waits for memory asks for the same record again and again. */
    private long verified = -1;

    private long recordOffset;
    private int recordLength;
    private boolean firstOfWrite;

    SegmentScanner(Disk disk, Segment segment) throws IOException {
        this.segment = segment;
        this.file = disk.open(segment.name());
    }

    Segment segment() {
        return segment;
    }

    /** Whether an intact record begins at the offset and ends by the limit. If so, it becomes the current one. */
    boolean read(long offset, long limit) throws IOException {
        if (offset == verified && offset + size() <= limit) {
            return true;
        }
        verified = -1;
        int size = claimedSize(offset, limit);
        if (size == 0 || offset + size > limit) {
            return false;
        }
        int header = (int) (offset - bufferOffset);
        int expected = RecordHeader.checksum(buffer, header);
        firstOfWrite = RecordHeader.isFirstOfWrite(buffer, header);
        recordOffset = offset;
        recordLength = size - RecordHeader.SIZE;
        checksum.reset();
        for (long next = offset + RecordHeader.SIZE; next < offset + size; next += MAX_READ) {
            int count = (int) Math.min(MAX_READ, offset + size - next);
            if (!load(next, count, limit)) {
                return false;
            }
            checksum.update(buffer.array(), (int) (next - bufferOffset), count);
        }
        boolean intact = (int) checksum.getValue() == expected;
        verified = intact ? offset : -1;
        return intact;
    }

    /** The offset of the first intact record after the broken one at {@code broken}, or the limit. */
    long resynchronise(long broken, long limit) throws IOException {
        long fileLimit = Math.min(limit, segment.base() + file.size() - Segment.HEADER_SIZE);
        // A body is a user's bytes, so it is searched for headers only when its own header is lost.
        long offset = broken + Math.max(1, claimedSize(broken, fileLimit));
        while (offset + RecordHeader.SIZE <= fileLimit) {
            int size = claimedSize(offset, fileLimit);
            if (size > 0 && read(offset, fileLimit)) {
                return offset;
            }
            offset += Math.max(1, size);
        }
        return limit;
    }

    /** The current record's size, with its header. */
    int size() {
        return RecordHeader.SIZE + recordLength;
    }

    boolean isFirstOfWrite() {
        return firstOfWrite;
    }

    /** A part of the current record's body. */
    ByteBuffer body(int from, int count) throws IOException {
        if (count > MAX_READ) {
            return ByteBuffer.wrap(copy(from, count));
        }
        long offset = recordOffset + RecordHeader.SIZE + from;
        if (!load(offset, count, recordOffset + size())) {
            throw cutShort();
        }
        return buffer.slice((int) (offset - bufferOffset), count);
    }

    byte[] copy(int from, int count) throws IOException {
        ByteBuffer copy = ByteBuffer.allocate(count);
        file.read(copy, segment.filePosition(recordOffset + RecordHeader.SIZE + from));
        if (copy.hasRemaining()) {
            throw cutShort();
        }
        return copy.array();
    }

    private IOException cutShort() {
        return new EOFException(segment.name() + " was cut short while it was read");
    }

    /** The size of the record according to its header, or 0 if there is no valid header at the offset. */
    private int claimedSize(long offset, long limit) throws IOException {
        if (!load(offset, RecordHeader.SIZE, limit)) {
            return 0;
        }
        int index = (int) (offset - bufferOffset);
        return RecordHeader.isValid(buffer, index, segment.epoch(), offset)
                ? RecordHeader.SIZE + RecordHeader.length(buffer, index)
                : 0;
    }

    /** Brings the bytes into the buffer if they exist. It reads nothing past the limit, where bytes may still change. */
    private boolean load(long offset, int count, long limit) throws IOException {
        if (offset + count > limit) {
            return false;
        }
        long bufferEnd = bufferOffset + buffer.limit();
        if (offset >= bufferOffset && offset + count <= bufferEnd) {
            return true;
        }
        boolean sequential = offset >= bufferOffset && offset < bufferEnd + MIN_READ;
        readSize = sequential ? Math.min(readSize * 2, MAX_READ) : MIN_READ;
        int capacity = Math.max(count, readSize);
        if (buffer.capacity() < capacity) {
            buffer = ByteBuffer.allocate(capacity);
        }
        bufferOffset = offset;
        file.read(buffer.clear().limit((int) Math.min(capacity, limit - offset)), segment.filePosition(offset));
        return buffer.flip().limit() >= count;
    }

    @Override
    public void close() {
        file.close();
    }
}
