package dev.millrace.databases.duckdb.internal.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.databases.duckdb.internal.embedded.QueryWorker.End;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Both ends of a child process's answer: its columns, its rows, and an {@link End}. */
final class QueryPipe implements QueryTask.Receiver {
    private static final int COLUMNS = 'C';
    private static final int ROW = 'R';
    private static final int END = 'E';
    private static final int NULL = -1;
    private static final int LONG = -2;
    private static final int DOUBLE = -3;

    private final ObjectOutputStream out;

    record Columns(List<String> names, List<String> types) implements Serializable {}

    QueryPipe(ObjectOutputStream out) {
        this.out = out;
    }

    @Override
    public void columns(List<String> names, List<String> types) throws IOException {
        send(COLUMNS, new Columns(names, types));
    }

    /** Not as an object, which would take ten times as long. */
    @Override
    public void row(@Nullable Object[] carried) throws IOException {
        out.write(ROW);
        out.writeInt(carried.length);
        for (Object value : carried) {
            if (value instanceof Long number) {
                out.writeInt(LONG);
                out.writeLong(number);
            } else if (value instanceof Double number) {
                out.writeInt(DOUBLE);
                out.writeDouble(number);
            } else if (value instanceof String text) {
                byte[] bytes = text.getBytes(UTF_8);
                out.writeInt(bytes.length);
                out.write(bytes);
            } else {
                out.writeInt(NULL);
            }
        }
    }

    void end(End end) throws IOException {
        send(END, end);
        out.flush();
    }

    private void send(int kind, Object reply) throws IOException {
        out.write(kind);
        out.writeObject(reply);
        // Else both ends would keep every reply.
        out.reset();
    }

    /** Returns {@link Columns}, the array of a row, or an {@link End}. */
    static Object read(ObjectInputStream in) throws IOException, ClassNotFoundException {
        if (in.readByte() != ROW) {
            return in.readObject();
        }
        @Nullable Object[] values = new Object[in.readInt()];
        for (int i = 0; i < values.length; i++) {
            int length = in.readInt();
            values[i] = switch (length) {
                case NULL -> null;
                case LONG -> Long.valueOf(in.readLong());
                case DOUBLE -> Double.valueOf(in.readDouble());
                default -> {
                    byte[] bytes = new byte[length];
                    in.readFully(bytes);
                    yield new String(bytes, UTF_8);
                }
            };
        }
        return values;
    }
}
