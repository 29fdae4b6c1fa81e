package dev.millrace.databases.postgres.internal;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.VisibleBufferedInputStream;

/**
 * Shortens errors and notices on their way from the server. PostgreSQL quotes the whole of a value that it refuses, and
 * the driver copies that text some ten times: one large payload in the wrong column would exhaust the heap.
 *
 * <p>The driver polls with timeouts, so a read may fail at any byte and be repeated.
 */
final class PostgresLongErrors extends InputStream {
    private static final int HEADER_BYTES = 5;
    private static final int MAX_FIELD_BYTES = 8 << 10;

    private final InputStream in;
    private final ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
    private final ByteArrayOutputStream fields = new ByteArrayOutputStream();
    private ByteBuffer ready = ByteBuffer.allocate(0);
    private int toPass;
    private int toShorten;
    private int fieldBytes;
    private boolean cut;

    PostgresLongErrors(InputStream in) {
        this.in = new BufferedInputStream(in);
    }

    /** For a connection that is idle. The driver has no setting for this, and no public way in above TLS. */
    static void shortenOn(Connection connection) throws SQLException {
        try {
            Object executor = connection.unwrap(BaseConnection.class).getQueryExecutor();
            Object stream = field(QueryExecutorBase.class, "pgStream").get(executor);
            InputStream input = (InputStream) field(PGStream.class, "pgInput").get(stream);
            if (input.available() > 0) {
                // A message has begun, so there is no telling where the next one does.
                return;
            }
            Field socket = field(VisibleBufferedInputStream.class, "wrapped");
            socket.set(input, new PostgresLongErrors((InputStream) socket.get(input)));
        } catch (IOException e) {
            throw new SQLException(e.getMessage(), "08006", e);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of the PostgreSQL driver reads its socket in another way", e);
        }
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    @Override
    public int read(byte[] to, int offset, int length) throws IOException {
        while (!ready.hasRemaining() && toPass == 0) {
            int next = in.read();
            if (next < 0) {
                return -1;
            } else if (toShorten > 0) {
                addToField(next);
            } else if (!header.put((byte) next).hasRemaining()) {
                beginMessage();
            }
        }
        if (ready.hasRemaining()) {
            int count = Math.min(length, ready.remaining());
            ready.get(to, offset, count);
            return count;
        }
        int count = in.read(to, offset, Math.min(length, toPass));
        toPass -= Math.max(0, count);
        return count;
    }

    private void beginMessage() {
        int body = header.getInt(1) - Integer.BYTES;
        if ((header.get(0) == 'E' || header.get(0) == 'N') && body > MAX_FIELD_BYTES) {
            toShorten = body;
        } else {
            ready = ByteBuffer.wrap(header.array());
            toPass = Math.max(0, body);
        }
        header.clear();
    }

    /** Each field is a letter and a text that ends in NUL. It is cut between two characters of UTF-8. */
    private void addToField(int next) {
        fieldBytes = next == 0 ? 0 : fieldBytes + 1;
        cut = next != 0 && (cut || (fieldBytes > MAX_FIELD_BYTES && (next & 0xC0) != 0x80));
        if (!cut) {
            fields.write(next);
        }
        if (--toShorten == 0) {
            ready = ByteBuffer.allocate(HEADER_BYTES + fields.size())
                    .put(header.get(0))
                    .putInt(Integer.BYTES + fields.size())
                    .put(fields.toByteArray())
                    .flip();
            fields.reset();
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int available() throws IOException {
        return ready.hasRemaining() ? ready.remaining() : in.available();
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
