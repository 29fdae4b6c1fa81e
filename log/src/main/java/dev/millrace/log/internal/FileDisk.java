package dev.millrace.log.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A real directory, locked against other processes. */
public final class FileDisk implements Disk {
    private static final Logger LOG = LoggerFactory.getLogger(FileDisk.class);
    private static final String LOCK = "lock";

    /** The JDK copies heap buffers through a native one of equal size, which each thread then keeps. */
    private static final int MAX_TRANSFER = 256 << 10;

    /** Closing any descriptor of a file drops the process's lock on it, so a second open must not get that far. */
    private static final Set<Path> LOCKED = ConcurrentHashMap.newKeySet();

    private final Path directory;
    private final FileChannel lock;

    /** Kept open, so that syncing it never needs a descriptor that clients' sockets may have used up. */
    private final @Nullable FileChannel entries;

    private FileDisk(Path directory) throws IOException {
        this.directory = directory;
        this.entries = openDirectory(directory);
        try {
            this.lock = lock(directory);
        } catch (IOException | RuntimeException e) {
            close(entries);
            throw e;
        }
    }

    /** Creates the directory if need be, and locks it until {@link #close}. */
    public static FileDisk open(Path path) {
        try {
            create(path.toAbsolutePath());
            Path directory = path.toRealPath();
            if (!LOCKED.add(directory)) {
                throw inUse(directory, Long.toString(ProcessHandle.current().pid()));
            }
            try {
                return new FileDisk(directory);
            } catch (IOException | RuntimeException e) {
                LOCKED.remove(directory);
                throw e;
            }
        } catch (IOException e) {
            throw new LogException(
                    "Cannot write to " + path + " (" + e + "). Make it writable, or choose another data directory.", e);
        }
    }

    private static void create(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent != null && !Files.isDirectory(directory)) {
            create(parent);
            Files.createDirectories(directory);
            if (isPosix(directory)) {
                Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
            }
            try (FileChannel channel = openDirectory(parent)) {
                sync(channel);
            }
        }
    }

    private static FileChannel lock(Path directory) throws IOException {
        Path path = directory.resolve(LOCK);
        FileChannel channel = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            // The locked byte lies past the pid, which so stays readable where locks are mandatory.
            if (channel.tryLock(1024, 1, false) == null) {
                throw inUse(directory, Files.readString(path).strip());
            }
            // A fixed width overwrites the last pid in place, which works on a full file system too.
            String pid = String.format(
                    Locale.ROOT, "%-19d\n", ProcessHandle.current().pid());
            channel.write(StandardCharsets.US_ASCII.encode(pid), 0);
            return channel;
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    private static LogException inUse(Path directory, String pid) {
        return new LogException(directory + " is in use by another Millrace (pid " + pid
                + "). Stop it, or choose another data directory.");
    }

    @Override
    public List<String> list() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }

    @Override
    public DiskFile create(String name) throws IOException {
        try {
            Files.write(directory.resolve(name), new byte[0]);
        } catch (IOException e) {
            throw classify(e);
        }
        return open(name);
    }

    @Override
    public DiskFile open(String name) throws IOException {
        try {
            return new OpenFile(
                    FileChannel.open(directory.resolve(name), StandardOpenOption.READ, StandardOpenOption.WRITE));
        } catch (NoSuchFileException e) {
            throw e;
        } catch (IOException e) {
            throw classify(e);
        }
    }

    @Override
    public void rename(String from, String to) throws IOException {
        try {
            Files.move(directory.resolve(from), directory.resolve(to), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw classify(e);
        }
    }

    @Override
    public void delete(String name) throws IOException {
        Files.deleteIfExists(directory.resolve(name));
    }

    @Override
    public void syncDirectory() throws IOException {
        sync(entries);
    }

    @Override
    public Volume volume() {
        return Volume.of(directory);
    }

    @Override
    public synchronized void close() {
        if (lock.isOpen()) {
            close(entries);
            close(lock);
            LOCKED.remove(directory);
        }
    }

    private void close(@Nullable FileChannel channel) {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            // Whatever had to be durable was synced, so there is nothing for a caller to do.
            LOG.warn("Could not close a file in {}: {}", directory, e.toString());
        }
    }

    @Override
    public String toString() {
        return directory.toString();
    }

    /** Returns null on Windows, which cannot open a directory. */
    private static @Nullable FileChannel openDirectory(Path directory) throws IOException {
        return isPosix(directory) ? FileChannel.open(directory) : null;
    }

    private static void sync(@Nullable FileChannel directory) throws IOException {
        if (directory != null) {
            directory.force(true);
        }
    }

    private static boolean isPosix(Path path) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix");
    }

    /** Java gives no error number, and the message may be translated, so the free space is consulted too. */
    private IOException classify(IOException failure) {
        String message = String.valueOf(failure.getMessage());
        boolean full = message.contains("No space left")
                || message.contains("quota exceeded")
                || message.contains("Too many open files")
                || (Files.isDirectory(directory) && directory.toFile().getUsableSpace() < MAX_TRANSFER);
        return full ? new DiskFullException(message) : failure;
    }

    private final class OpenFile implements DiskFile {
        private final FileChannel channel;

        OpenFile(FileChannel channel) {
            this.channel = channel;
        }

        @Override
        public long size() throws IOException {
            return channel.size();
        }

        @Override
        public void read(ByteBuffer target, long position) throws IOException {
            while (target.hasRemaining()) {
                int count = channel.read(nextTransfer(target), position);
                if (count < 0) {
                    return;
                }
                target.position(target.position() + count);
                position += count;
            }
        }

        @Override
        public void write(ByteBuffer source, long position) throws IOException {
            try {
                while (source.hasRemaining()) {
                    int count = channel.write(nextTransfer(source), position);
                    source.position(source.position() + count);
                    position += count;
                }
            } catch (IOException e) {
                throw classify(e);
            }
        }

        private static ByteBuffer nextTransfer(ByteBuffer buffer) {
            return buffer.slice(buffer.position(), Math.min(buffer.remaining(), MAX_TRANSFER));
        }

        @Override
        public void truncate(long size) throws IOException {
            channel.truncate(size);
        }

        @Override
        public void sync() throws IOException {
            channel.force(false);
        }

        @Override
        public void close() {
            FileDisk.this.close(channel);
        }
    }
}
