package dev.millrace.sql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.database.Database;
import dev.millrace.sql.internal.database.DuckDatabase;
import dev.millrace.sql.internal.database.PostgresAddress;
import dev.millrace.sql.internal.database.PostgresDatabase;
import dev.millrace.sql.internal.database.SqliteDatabase;
import dev.millrace.sql.internal.database.Timeouts;
import dev.millrace.sql.internal.embedded.EmbeddedDatabase;
import dev.millrace.sql.internal.schema.Dialect;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns a destination's URI into its database. */
final class Addresses {
    private Addresses() {}

    static Optional<Dialect> dialectOf(String uri) {
        if (uri.equals(SqlSettings.EMBEDDED)) {
            return Optional.of(Dialect.DUCKDB);
        }
        return switch (schemeOf(uri)) {
            case "postgres", "postgresql" -> Optional.of(Dialect.POSTGRESQL);
            case "sqlite" -> Optional.of(Dialect.SQLITE);
            case "duckdb" -> Optional.of(Dialect.DUCKDB);
            default -> Optional.empty();
        };
    }

    private static String schemeOf(String uri) {
        return uri.substring(0, Math.max(0, uri.indexOf("://"))).toLowerCase(Locale.ROOT);
    }

    static Dialect requireDialect(String uri) {
        return dialectOf(uri)
                .orElseThrow(() -> new InvalidInputException(
                        "a SQL destination is embedded, or starts with postgres://, sqlite:/// or duckdb:///"));
    }

    /** Names the database without its secrets, and throws if the URI is malformed. */
    static String identity(SqlSettings settings) {
        if (settings.isEmbedded()) {
            return settings.uri();
        }
        return requireDialect(settings.uri()) == Dialect.POSTGRESQL
                ? postgres(settings).toString()
                : schemeOf(settings.uri()) + ":///" + file(settings.uri());
    }

    static Database database(SqlSettings settings, @Nullable EmbeddedDatabase embedded) {
        if (settings.isEmbedded()) {
            if (embedded == null) {
                throw new InvalidInputException(
                        "there is no embedded database here; name a file, as in duckdb:///my.duckdb");
            }
            return embedded.asDestination(settings.queryTimeout());
        }
        Timeouts timeouts = new Timeouts(
                settings.poolTimeout(), settings.connectTimeout(), settings.socketTimeout(), settings.queryTimeout());
        return switch (requireDialect(settings.uri())) {
            case POSTGRESQL -> new PostgresDatabase(postgres(settings), settings.poolSize(), timeouts);
            case SQLITE -> new SqliteDatabase(usersFile(settings, embedded), settings.poolSize(), timeouts);
            case DUCKDB -> new DuckDatabase(usersFile(settings, embedded), settings.queryTimeout());
        };
    }

    private static PostgresAddress postgres(SqlSettings settings) {
        return PostgresAddress.parse(settings.uri(), settings.username(), settings.password());
    }

    private static Path usersFile(SqlSettings settings, @Nullable EmbeddedDatabase embedded) {
        Path file = file(settings.uri());
        if (embedded != null && embedded.isNodesOwn(file)) {
            throw new InvalidInputException(file + " belongs to Millrace itself; use embedded, or a file of your own");
        }
        return file;
    }

    private static Path file(String uri) {
        String scheme = schemeOf(uri);
        String path = uri.substring(scheme.length() + "://".length());
        String usage = "a " + scheme + " URI reads " + scheme + ":///relative/path or " + scheme
                + ":////absolute/path, with no parameters";
        if (!path.startsWith("/") || path.endsWith("/") || path.contains("?")) {
            throw new InvalidInputException(usage);
        }
        try {
            Path file = Path.of(URLDecoder.decode(path.substring(1).replace("+", "%2B"), UTF_8));
            // The DuckDB driver would read what follows a semicolon as settings.
            if (file.toString().contains(";")) {
                throw new InvalidInputException(usage);
            }
            return file;
        } catch (IllegalArgumentException e) {
            throw new InvalidInputException(usage, e);
        }
    }
}
