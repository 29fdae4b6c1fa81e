package dev.millrace.databases.sqlite.internal;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** SQLite for the files that Millrace keeps for itself. */
public final class SqliteFiles {
    private static final String LIBRARY_DIRECTORY = "org.sqlite.tmpdir";

    private SqliteFiles() {}

    /** Where the driver is to unpack its native library, unless the user has said. It counts until the first open. */
    public static void unpackLibraryIn(Path directory) {
        if (System.getProperty(LIBRARY_DIRECTORY) == null) {
            System.setProperty(LIBRARY_DIRECTORY, directory.toString());
        }
    }

    public static Connection open(Path file) throws SQLException {
        return new SQLiteConfig().createConnection("jdbc:sqlite:" + file.toUri());
    }

    /** Whether an equal database would fail alike, on any machine. */
    public static boolean blamesTheStatement(SQLException failure) {
        return Stream.of(
                        SQLiteErrorCode.SQLITE_ERROR,
                        SQLiteErrorCode.SQLITE_TOOBIG,
                        SQLiteErrorCode.SQLITE_CONSTRAINT,
                        SQLiteErrorCode.SQLITE_MISMATCH)
                .anyMatch(kind -> kind.code == failure.getErrorCode());
    }

    public static boolean showsDamage(Exception failure) {
        return failure instanceof SQLiteException sqlite
                && (sqlite.getResultCode() == SQLiteErrorCode.SQLITE_NOTADB
                        || sqlite.getResultCode() == SQLiteErrorCode.SQLITE_CORRUPT);
    }
}
