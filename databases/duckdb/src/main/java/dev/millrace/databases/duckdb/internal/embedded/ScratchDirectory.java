package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** The one directory that DuckDB may write besides its own file: it spills there, and exports start there. */
record ScratchDirectory(Path directory) {
    /** Emptied of whatever a crash left behind. */
    static ScratchDirectory at(Path directory) throws IOException {
        ScratchDirectory scratch = new ScratchDirectory(directory);
        scratch.delete();
        Files.createDirectories(directory);
        return scratch;
    }

    Path newFile() {
        return directory.resolve(UUID.randomUUID().toString());
    }

    void delete() throws IOException {
        FileTrees.delete(directory);
    }
}
