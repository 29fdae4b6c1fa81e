package dev.millrace.pgwire.internal.session;

import dev.millrace.core.internal.query.Spool;
import dev.millrace.pgwire.internal.wire.ServerMessage;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;

/** A query's whole result, and how much of it the client has had. */
final class SpooledResult implements AutoCloseable {
    private static final int PIECE_BYTES = 64 << 10;
    private static final int HEADER_BYTES = 5;

    private final List<ServerMessage.Field> fields;
    private final Spool spool;
    private long position;

    SpooledResult(List<ServerMessage.Field> fields, Spool spool) {
        this.fields = fields;
        this.spool = spool;
    }

    List<ServerMessage.Field> fields() {
        return fields;
    }

    boolean hasMore() {
        return position < spool.size();
    }

    /**
     * Writes the next rows, and returns how many there were.
     *
     * @param check runs now and then between two rows, and may throw
     */
    long send(long most, OutputStream out, Runnable check) throws IOException {
        byte[] piece = new byte[hasMore() ? (int) Math.min(PIECE_BYTES, spool.size() - position) : 0];
        ByteBuffer numbers = ByteBuffer.wrap(piece);
        long rows = 0;
        while (rows < most && hasMore()) {
            check.run();
            int length = read(piece, spool.size() - position);
            // The rows that begin in this piece.
            long bytes = 0;
            for (; rows < most && bytes + HEADER_BYTES <= length; rows++) {
                bytes += 1 + numbers.getInt((int) bytes + 1);
            }
            while (bytes > 0) {
                int count = (int) Math.min(length, bytes);
                out.write(piece, 0, count);
                position += count;
                bytes -= count;
                length = read(piece, bytes);
            }
        }
        return rows;
    }

    private int read(byte[] piece, long most) throws IOException {
        int length = (int) Math.min(piece.length, most);
        spool.read(position, piece, length);
        return length;
    }

    @Override
    public void close() throws IOException {
        spool.close();
    }
}
