package dev.millrace.sql.internal.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a destination's URI names.
 *
 * @param identity without secrets or options
 * @param file as the URI gives it, if the database is a user's file
 */
public record DatabaseAddress(String identity, @Nullable Path file, Opener opener) {
    public interface Opener {
        /**
         * Does not connect.
         *
         * @param node may wait for the node's database to open, and gives null outside a node
         */
        SqlDatabase open(int poolSize, Timeouts timeouts, Supplier<@Nullable NodeDatabase> node);
    }

    public interface FileOpener {
        SqlDatabase open(Path file, int poolSize, Timeouts timeouts);
    }

    /** Reads {@code scheme:///relative/path} or {@code scheme:////absolute/path}. */
    public static DatabaseAddress ofFile(String scheme, String uri, FileOpener opener) {
        Path file = file(scheme, uri.substring(scheme.length() + "://".length()));
        return new DatabaseAddress(scheme + ":///" + file, file, (poolSize, timeouts, node) -> {
            NodeDatabase own = node.get();
            if (own != null && own.isNodesOwn(file)) {
                throw new InvalidInputException(
                        file + " belongs to Millrace itself; use embedded, or a file of your own");
            }
            return opener.open(file, poolSize, timeouts);
        });
    }

    private static Path file(String scheme, String path) {
        String usage = "a " + scheme + " URI reads " + scheme + ":///relative/path or " + scheme
                + ":////absolute/path, with no parameters";
        if (!path.startsWith("/") || path.endsWith("/") || path.contains("?")) {
            throw new InvalidInputException(usage);
        }
        try {
            Path file = Path.of(URLDecoder.decode(path.substring(1).replace("+", "%2B"), UTF_8));
            // A driver may read what follows a semicolon as settings.
            if (file.toString().contains(";")) {
                throw new InvalidInputException(usage);
            }
            return file;
        } catch (IllegalArgumentException e) {
            throw new InvalidInputException(usage, e);
        }
    }

    public static void requireCreatable(Path file) throws SQLException {
        Path directory = file.toAbsolutePath().getParent();
        if (directory == null || !Files.isDirectory(directory) || !Files.isWritable(directory)) {
            throw new SQLException("cannot create " + file + ": " + directory + " is not a writable directory");
        }
    }
}
