package dev.millrace.pgwire.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.query.ResultColumn;
import dev.millrace.core.internal.query.ResultHandler;
import dev.millrace.core.internal.query.Spool;
import dev.millrace.core.internal.query.ValueType;
import dev.millrace.pgwire.internal.wire.ClientMessage;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a result to a spool, as the DataRow messages that its client will get. */
public final class DataRows implements ResultHandler {
    /** A longer value is encoded a piece at a time, so that the heap holds it only once. */
    private static final int PIECE = 32 << 10;

    private final Spool spool;
    private final int[] formatCodes;
    private final ZoneId zone;
    private final ByteBuffer pending = ByteBuffer.allocate(4 << 10);
    private List<ResultColumn> columns = List.of();
    private ValueType[] types = {};
    private boolean[] binary = {};

    public DataRows(Spool spool, int[] formatCodes, ZoneId zone) {
        this.spool = spool;
        this.formatCodes = formatCodes;
        this.zone = zone;
    }

    public List<ResultColumn> columns() {
        return columns;
    }

    @Override
    public void columns(List<ResultColumn> result) {
        columns = result;
        types = result.stream().map(ResultColumn::type).toArray(ValueType[]::new);
        binary = ClientMessage.formats(formatCodes, result.size());
    }

    @Override
    public void row(List<@Nullable Object> values) throws IOException {
        @Nullable Object[] cells = new Object[binary.length];
        int[] lengths = new int[cells.length];
        int size = Integer.BYTES + Short.BYTES;
        for (int i = 0; i < cells.length; i++) {
            Object value = values.get(i);
            Object cell = value == null ? null : cell(types[i], value, binary[i]);
            cells[i] = cell;
            lengths[i] = cell == null ? -1 : length(cell);
            size += Integer.BYTES + Math.max(0, lengths[i]);
        }
        pending.put((byte) 'D').putInt(size).putShort((short) cells.length);
        for (int i = 0; i < cells.length; i++) {
            pending.putInt(lengths[i]);
            // With room left for the next length.
            if (cells[i] instanceof byte[] bytes && bytes.length + Integer.BYTES <= pending.remaining()) {
                pending.put(bytes);
            } else {
                writePending();
                write(cells[i]);
            }
        }
        writePending();
    }

    private record Hexadecimal(byte[] bytes) {}

    /** The value's bytes, or a long one as a String or a {@link Hexadecimal}. */
    private Object cell(ValueType type, Object value, boolean inBinary) {
        if (value instanceof byte[] bytes) {
            return inBinary ? bytes : new Hexadecimal(bytes);
        } else if (inBinary && !(value instanceof String text && text.length() > PIECE)) {
            return BinaryFormat.of(type, value);
        }
        String text = TextFormat.of(type, value, zone);
        return text.length() > PIECE ? text : text.getBytes(UTF_8);
    }

    private static int length(Object cell) {
        if (cell instanceof byte[] bytes) {
            return bytes.length;
        }
        return cell instanceof Hexadecimal hex ? 2 + 2 * hex.bytes().length : ByteBufUtil.utf8Bytes((String) cell);
    }

    private void write(@Nullable Object cell) throws IOException {
        if (cell instanceof byte[] bytes) {
            spool.append(bytes, 0, bytes.length);
        } else if (cell instanceof Hexadecimal hex) {
            write("\\x".getBytes(UTF_8));
            for (int from = 0; from < hex.bytes().length; from += PIECE) {
                write(HexFormat.of()
                        .formatHex(hex.bytes(), from, Math.min(hex.bytes().length, from + PIECE))
                        .getBytes(UTF_8));
            }
        } else if (cell instanceof String text) {
            try (Writer out = new OutputStreamWriter(spool.output(), UTF_8)) {
                for (int from = 0; from < text.length(); from += PIECE) {
                    out.write(text, from, Math.min(PIECE, text.length() - from));
                }
            }
        }
    }

    private void writePending() throws IOException {
        spool.append(pending.array(), 0, pending.position());
        pending.clear();
    }
}
