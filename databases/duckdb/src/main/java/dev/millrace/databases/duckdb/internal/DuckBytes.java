package dev.millrace.databases.duckdb.internal;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A DuckDB file as this process reaches it beside DuckDB. A POSIX lock belongs to the process, so we can change DuckDB's,
 * and would release it by closing any descriptor of the file. So this one stays open for as long as the database, and is
 * never read through its channel, which an interrupt closes.
 */
final class DuckBytes implements Closeable {
    private static final int BUFFER_BYTES = 256 << 10;

    private final RandomAccessFile file;
    private @Nullable FileLock lock;
    private int readers;

    DuckBytes(Path path) throws IOException {
        file = new RandomAccessFile(path.toFile(), "rw");
    }

    /** For one thread at a time. */
    void copyTo(Path copy) throws IOException {
        copy(file, file.length(), copy);
    }

    static void copy(RandomAccessFile from, long length, Path to) throws IOException {
        byte[] buffer = new byte[BUFFER_BYTES];
        from.seek(0);
        try (OutputStream out = Files.newOutputStream(to)) {
            for (long left = length; left > 0; left -= buffer.length) {
                int count = (int) Math.min(left, buffer.length);
                from.readFully(buffer, 0, count);
                out.write(buffer, 0, count);
            }
        }
    }

    /** Lets other processes open the file to read, but still none to write. */
    synchronized void admitReader() throws IOException {
        if (readers == 0) {
            relock(true);
        }
        readers++;
    }

    synchronized void readerLeft() throws IOException {
        // If a stranger has come in with our own reader, writers at least stay out.
        if (--readers == 0 && file.getChannel().isOpen() && !relock(false)) {
            relock(true);
        }
    }

    /** Java refuses to convert a lock of its own. */
    private boolean relock(boolean shared) throws IOException {
        if (lock != null) {
            lock.release();
        }
        lock = file.getChannel().tryLock(0, Long.MAX_VALUE, shared);
        return lock != null;
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
    }
}
