package dev.millrace.connectors.parquet.internal;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The files of one table, by their names below its directory. A failure is an outage, and a {@code MillraceException}. */
interface TableStore extends AutoCloseable {
    /** Readers of a table pass over a directory whose name starts like this one's. */
    String OURS = "_millrace";

    String MANIFEST = OURS + "/manifest.json";

    /** The version is whatever {@link #replaceManifest} needs to know it again. */
    record Versioned(String text, String version) {}

    /** Changes nothing. */
    void probe();

    @Nullable
    Versioned readManifest();

    /** Durably and all at once. False if it is no longer that version, where null stands for none. */
    boolean replaceManifest(@Nullable String version, String text);

    /** Durable on return. It may take the local file away. */
    void upload(Path file, String name);

    /** The file shows whole or not at all. It does nothing if the file has been moved already. */
    void move(String from, String to);

    /** The names of the files in {@link #OURS}. */
    List<String> listOurs();

    void delete(String name);

    /** The same for one place wherever it is named, and without secrets. */
    String identity();

    @Override
    void close();
}
