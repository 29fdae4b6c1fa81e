package dev.millrace.connectors.parquet.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.FileTrees;
import dev.millrace.core.internal.MillraceException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table in a directory. A lock file makes processes take turns at the manifest. */
final class DirectoryStore implements TableStore {
    /** A file lock is the whole process's, so its threads need one of their own. */
    private static final Map<Path, Object> TURNS = new ConcurrentHashMap<>();

    private final Path root;

    private interface Work<T> {
        T run() throws IOException;
    }

    DirectoryStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    @Override
    public void probe() {
        Path nearest = root.resolve(OURS);
        while (!Files.exists(nearest) && nearest.getParent() != null) {
            nearest = nearest.getParent();
        }
        if (!Files.isDirectory(nearest) || !Files.isWritable(nearest)) {
            throw new MillraceException(
                    "cannot write to " + root + ": " + nearest + " is no directory that may be written");
        }
    }

    @Override
    public @Nullable Versioned readManifest() {
        try {
            String text = Files.readString(root.resolve(MANIFEST));
            return new Versioned(text, text);
        } catch (NoSuchFileException e) {
            return null;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public boolean replaceManifest(@Nullable String version, String text) {
        return attempt(() -> {
            Path ours = directory(root.resolve(OURS));
            synchronized (TURNS.computeIfAbsent(ours.toRealPath(), any -> new Object())) {
                try (FileChannel lock = FileChannel.open(
                                ours.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                        FileLock ignored = lock.lock()) {
                    Versioned now = readManifest();
                    if (!Objects.equals(version, now == null ? null : now.version())) {
                        return false;
                    }
                    Path next = Files.writeString(ours.resolve("manifest.next"), text);
                    FileTrees.sync(next);
                    Files.move(next, root.resolve(MANIFEST), StandardCopyOption.ATOMIC_MOVE);
                    FileTrees.sync(ours);
                    return true;
                }
            }
        });
    }

    @Override
    public void upload(Path file, TableManifest.Naming naming) {
        attempt(() -> {
            Path ours = directory(root.resolve(OURS));
            FileTrees.sync(Files.move(file, root.resolve(naming.from())));
            FileTrees.sync(ours);
            return naming;
        });
    }

    @Override
    public void name(TableManifest.Naming naming) {
        String to = naming.to();
        attempt(() -> {
            Path source = root.resolve(naming.from());
            if (Files.notExists(source)) {
                // A volume that has gone away must not pass for a job that is done.
                return Files.size(root.resolve(MANIFEST));
            }
            Path day = directory(requireNonNull(root.resolve(to).getParent()));
            Files.move(source, root.resolve(to), StandardCopyOption.ATOMIC_MOVE);
            FileTrees.sync(day);
            FileTrees.sync(root.resolve(OURS));
            return to;
        });
    }

    @Override
    public List<String> list(String directory) {
        return attempt(() -> {
            try (Stream<Path> files = Files.list(root.resolve(directory))) {
                return files.map(file -> directory + "/" + file.getFileName()).toList();
            } catch (NoSuchFileException e) {
                return List.of();
            }
        });
    }

    @Override
    public byte[] read(String name) {
        return attempt(() -> Files.readAllBytes(root.resolve(name)));
    }

    @Override
    public void delete(String name) {
        attempt(() -> Files.deleteIfExists(root.resolve(name)));
    }

    /** Made so that it outlasts a power cut. */
    private static Path directory(Path path) throws IOException {
        if (!Files.isDirectory(path)) {
            Path parent = directory(requireNonNull(path.getParent()));
            Files.createDirectories(path);
            FileTrees.sync(parent);
        }
        return path;
    }

    private <T> T attempt(Work<T> work) {
        try {
            return work.run();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private MillraceException failure(IOException e) {
        String reason;
        if (e instanceof AccessDeniedException) {
            reason = "permission is denied";
        } else if (e instanceof FileAlreadyExistsException taken) {
            reason = taken.getFile() + " is in the way";
        } else if (e instanceof NoSuchFileException gone) {
            reason = gone.getFile() + " has gone";
        } else {
            reason = e instanceof FileSystemException named ? named.getReason() : e.getMessage();
        }
        return new MillraceException("cannot write to " + root + ": " + reason, e);
    }

    @Override
    public String identity() {
        return root.toString();
    }

    @Override
    public void close() {}
}
