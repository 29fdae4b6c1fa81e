package dev.millrace.databases.duckdb.internal.embedded;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.locks.Lock;
import org.duckdb.DuckDBChunkedResult;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBPreparedStatement;
import org.duckdb.DuckDBReadableVector;
import org.jspecify.annotations.Nullable;

/**
 * A result as DuckDB makes it, 2,048 rows at a time, of which only one is in the heap. Once a result streams, the driver
 * ignores a cancel, and takes a failure for the end of the rows. It has the means for both but keeps them to its package.
 */
public final class StreamedRows implements AutoCloseable {
    private static final Method CHECK_ERROR;
    private static final Method INTERRUPT;
    private static final Field CONNECTION_LOCK;
    private static final Field VECTOR_DATA;

    static {
        try {
            CHECK_ERROR = DuckDBChunkedResult.class.getDeclaredMethod("checkError");
            INTERRUPT = DuckDBConnection.class.getDeclaredMethod("interrupt");
            CONNECTION_LOCK = DuckDBConnection.class.getDeclaredField("connRefLock");
            VECTOR_DATA = DuckDBReadableVector.class.getDeclaredField("data");
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this is not the DuckDB driver that Millrace was built with", e);
        }
        AccessibleObject.setAccessible(
                new AccessibleObject[] {CHECK_ERROR, INTERRUPT, CONNECTION_LOCK, VECTOR_DATA}, true);
    }

    private final PreparedStatement statement;
    private final DuckDBChunkedResult result;
    private final DuckDBReadableVector[] vectors;
    private final ByteBuffer[] data;
    private final ChunkStrings strings = new ChunkStrings();
    private int row;
    private long rows;

    /** The first so many columns are read. Each is a BIGINT, a DOUBLE or a VARCHAR. */
    public StreamedRows(Connection connection, String sql, int columns) throws SQLException {
        statement = connection.prepareStatement(sql);
        // The driver closes a statement that fails.
        result = statement.unwrap(DuckDBPreparedStatement.class).query();
        vectors = new DuckDBReadableVector[columns];
        data = new ByteBuffer[columns];
    }

    /** Ends whatever the connection is doing. Any thread may call this. */
    static void interrupt(Connection connection) throws SQLException {
        try {
            Lock lock = (Lock) CONNECTION_LOCK.get(connection);
            // The driver holds it while it binds a statement, and the caller tries again.
            if (lock.tryLock()) {
                try {
                    INTERRUPT.invoke(connection);
                } finally {
                    lock.unlock();
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new SQLException(e);
        }
    }

    public boolean next() throws SQLException {
        for (row++; row >= rows; row = 0) {
            if (!result.nextChunk()) {
                requireNoError();
                return false;
            }
            beginChunk();
        }
        return true;
    }

    private void beginChunk() throws SQLException {
        rows = result.chunk().rowCount();
        strings.forget();
        try {
            for (int i = 0; i < vectors.length; i++) {
                vectors[i] = result.chunk().vector(i);
                data[i] = (ByteBuffer) VECTOR_DATA.get(vectors[i]);
            }
        } catch (IllegalAccessException e) {
            throw new SQLException(e);
        }
    }

    private void requireNoError() throws SQLException {
        try {
            CHECK_ERROR.invoke(result);
        } catch (ReflectiveOperationException e) {
            throw e.getCause() instanceof SQLException failure ? failure : new SQLException(e);
        }
    }

    /** Each value is null, a Long, a Double or a String. */
    public @Nullable Object[] values() {
        @Nullable Object[] values = new Object[vectors.length];
        for (int i = 0; i < values.length; i++) {
            DuckDBReadableVector vector = vectors[i];
            if (!vector.isNull(row)) {
                values[i] = switch (vector.getType()) {
                    case BIGINT -> Long.valueOf(vector.getLong(row));
                    case DOUBLE -> Double.valueOf(vector.getDouble(row));
                    case VARCHAR -> strings.read(vector, data[i], row);
                    default -> vector.getString(row);
                };
            }
        }
        return values;
    }

    @Override
    public void close() throws SQLException {
        statement.close();
    }
}
