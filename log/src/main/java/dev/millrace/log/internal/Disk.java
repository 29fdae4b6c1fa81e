package dev.millrace.log.internal;

import java.io.IOException;
import java.util.List;

/** One flat directory. Creating, renaming and deleting are durable only after {@link #syncDirectory}. */
public interface Disk extends AutoCloseable {
    List<String> list() throws IOException;

    /** Creates an empty file, or empties one of that name. */
    DiskFile create(String name) throws IOException;

    /** Opens a file, or throws {@code NoSuchFileException}. An open file outlives its renaming and its deletion. */
    DiskFile open(String name) throws IOException;

    void rename(String from, String to) throws IOException;

    /** Does nothing if there is no such file. */
    void delete(String name) throws IOException;

    void syncDirectory() throws IOException;

    Volume volume();

    @Override
    void close();
}
