package dev.millrace.core.internal.query;

import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a reply, written whole and then read at a client's pace. So a slow client holds no turn and no checkpoint,
 * and a query that fails late has sent nothing. It is for one thread at a time.
 */
public final class Spool implements AutoCloseable {
    private static final int MIN_BUFFER_BYTES = 1 << 10;
    private static final int FILE_BUFFER_BYTES = 64 << 10;
    private static final int MAX_BUFFER_BYTES = 1 << 20;

    private final SpoolSpace space;
    private byte[] buffer = new byte[MIN_BUFFER_BYTES];
    private int buffered;
    private long charged;
    private @Nullable Path path;
    private @Nullable RandomAccessFile file;
    private long filed;

    Spool(SpoolSpace space) {
        this.space = space;
    }

    /** Appends. Closing it does nothing. */
    public OutputStream output() {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                append(bytes, offset, length);
            }
        };
    }

    public void append(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            if (buffered == buffer.length) {
                makeRoom();
            }
            int count = Math.min(length - done, buffer.length - buffered);
            System.arraycopy(bytes, offset + done, buffer, buffered, count);
            buffered += count;
            done += count;
        }
    }

    private void makeRoom() throws IOException {
        if (buffer.length < MAX_BUFFER_BYTES && space.takeMemory(buffer.length)) {
            charged += buffer.length;
            buffer = Arrays.copyOf(buffer, buffer.length * 2);
            return;
        }
        spill();
        // Not charged: only the few queries that are running have one.
        buffer = buffer.length < FILE_BUFFER_BYTES ? new byte[FILE_BUFFER_BYTES] : buffer;
    }

    private void spill() throws IOException {
        space.takeDisk(buffered);
        filed += buffered;
        if (file == null) {
            path = space.newFile();
            file = new RandomAccessFile(path.toFile(), "rw");
        }
        file.write(buffer, 0, buffered);
        buffered = 0;
    }

    /** Says that nothing more is appended. A spool that has a file then keeps no memory. */
    public void finish() throws IOException {
        if (file != null) {
            spill();
            dropBuffer();
        }
    }

    private void dropBuffer() {
        space.giveBack(charged, 0);
        charged = 0;
        buffer = new byte[0];
        buffered = 0;
    }

    public long size() {
        return filed + buffered;
    }

    /** Fills the start of the array from that position. The spool must be finished. */
    public void read(long position, byte[] into, int length) throws IOException {
        if (file == null) {
            System.arraycopy(buffer, (int) position, into, 0, length);
        } else {
            file.seek(position);
            file.readFully(into, 0, length);
        }
    }

    public void copyTo(OutputStream out) throws IOException {
        byte[] piece = new byte[(int) Math.min(size(), FILE_BUFFER_BYTES)];
        for (long position = 0; position < size(); position += piece.length) {
            int length = (int) Math.min(piece.length, size() - position);
            read(position, piece, length);
            out.write(piece, 0, length);
        }
    }

    @Override
    public void close() throws IOException {
        dropBuffer();
        space.giveBack(0, filed);
        filed = 0;
        if (file != null && path != null) {
            file.close();
            Files.deleteIfExists(path);
        }
    }
}
