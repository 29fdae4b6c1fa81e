package dev.millrace.databases.duckdb.internal.imports;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Sha256;
import dev.millrace.databases.duckdb.internal.embedded.EmbeddedDatabase;
import java.io.BufferedOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The files of one import, in the one directory that the database may read. A start empties that of what a kill left. */
public final class ImportSpace implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ImportSpace.class);
    private static final int BUFFER_BYTES = 1 << 20;

    private final EmbeddedDatabase database;
    private final List<Path> files = new ArrayList<>();

    public ImportSpace(EmbeddedDatabase database) {
        this.database = database;
    }

    /** The database never sees the name, so no name can lead it to another file. */
    public ImportFile receive(String name, InputStream content) throws IOException {
        Path path = newFile();
        MessageDigest digest = Sha256.digest();
        try (OutputStream out = new DigestOutputStream(write(path), digest)) {
            content.transferTo(out);
        }
        return new ImportFile(name, path, HexFormat.of().formatHex(digest.digest()));
    }

    Path newFile() {
        Path path = database.newScratchFile();
        files.add(path);
        return path;
    }

    /** It throws rather than take the room that the log needs. */
    OutputStream write(Path path) throws IOException {
        OutputStream file = Files.newOutputStream(path);
        return new BufferedOutputStream(
                new FilterOutputStream(file) {
                    @Override
                    public void write(byte[] bytes, int from, int length) throws IOException {
                        requireRoomFor(length);
                        file.write(bytes, from, length);
                    }
                },
                BUFFER_BYTES);
    }

    void requireRoomFor(long bytes) {
        if (database.spareBytes() < bytes) {
            throw new MillraceException("The import would leave less than embedded.min_free_disk free. It needs room"
                    + " for a copy of its files, and for their rows. Nothing was imported.");
        }
    }

    @Override
    public void close() {
        for (Path file : files) {
            try {
                Files.deleteIfExists(file);
            } catch (IOException e) {
                LOG.warn("Could not remove {}: {}", file, e.toString());
            }
        }
    }
}
