package dev.millrace.databases.duckdb.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver unpacks its 60 MB native library under a new name at each start, and removes it only at a clean exit.
 * Removing it as soon as it is loaded leaves nothing behind after a crash.
 */
final class DuckLibrary {
    private static final Logger LOG = LoggerFactory.getLogger(DuckLibrary.class);
    private static final Path LOADED_FILES = Path.of("/proc/self/maps");
    private static final Pattern UNPACKED = Pattern.compile(" (/.*/libduckdb_java\\d+\\.so)$");
    private static boolean removed;

    private DuckLibrary() {}

    static synchronized void removeUnpackedCopy() {
        if (removed || !Files.exists(LOADED_FILES)) {
            return;
        }
        removed = true;
        try {
            List<String> mappings = Files.readAllLines(LOADED_FILES);
            for (String mapping : mappings) {
                Matcher library = UNPACKED.matcher(mapping);
                if (library.find()) {
                    Files.deleteIfExists(Path.of(library.group(1)));
                }
            }
        } catch (IOException e) {
            LOG.debug("DuckDB's unpacked library stays until exit", e);
        }
    }
}
