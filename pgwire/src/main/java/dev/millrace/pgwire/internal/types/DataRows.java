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
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a result to a spool, as the DataRow messages that its client will get. */
public final class DataRows implements ResultHandler {
    /** A longer value is encoded a piece at a time, so that the heap holds it only once. */
    private static final int PIECE = 32 << 10;

    /** For the values of one row. Those that find no room are written apart. */
    private static final int VALUE_BYTES = 4 << 10;

    private static final int HEADER_BYTES = 1 + Integer.BYTES + Short.BYTES;

    private final Spool spool;
    private final int[] formatCodes;
    private final ZoneId zone;
    private final List<Apart> apart = new ArrayList<>();
    private ByteBuffer message = ByteBuffer.allocate(0);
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
        message = ByteBuffer.allocate(HEADER_BYTES + Integer.BYTES * result.size() + VALUE_BYTES);
        message.put((byte) 'D').putInt(0).putShort((short) result.size());
    }

    @Override
    public void row(List<@Nullable Object> values) throws IOException {
        byte[] bytes = message.array();
        int at = HEADER_BYTES;
        int bytesApart = 0;
        for (int i = 0; i < types.length; i++) {
            Object value = values.get(i);
            int start = at + Integer.BYTES;
            // With room left for the other lengths.
            int room = bytes.length - at - Integer.BYTES * (types.length - i);
            int end = value == null ? ShortText.DECLINED : putText(i, value, start, room);
            int length = end - start;
            if (value == null) {
                length = -1;
                end = start;
            } else if (end == ShortText.DECLINED) {
                Object cell = cell(types[i], value, binary[i]);
                length = length(cell);
                end = start;
                if (cell instanceof byte[] encoded && length <= room) {
                    System.arraycopy(encoded, 0, bytes, start, length);
                    end += length;
                } else {
                    apart.add(new Apart(start, cell));
                    bytesApart += length;
                }
            }
            message.putInt(at, length);
            at = end;
        }
        message.putInt(1, at - 1 + bytesApart);
        writeMessage(at);
    }

    /** Returns the position after the value, or declines one that {@link #cell} must encode. */
    private int putText(int column, Object value, int start, int room) {
        ValueType.Kind kind = types[column].kind();
        if (binary[column] || room < ShortText.MAX_BYTES || kind == ValueType.Kind.NESTED) {
            return ShortText.DECLINED;
        } else if (kind == ValueType.Kind.TEXT
                && value instanceof String text
                && text.length() <= ShortText.MAX_BYTES) {
            return ShortText.ascii(text, message.array(), start);
        }
        return ShortText.write(value, zone, message.array(), start);
    }

    private void writeMessage(int end) throws IOException {
        int from = 0;
        for (int i = 0; i < apart.size(); i++) {
            Apart value = apart.get(i);
            spool.append(message.array(), from, value.position() - from);
            write(value.cell());
            from = value.position();
        }
        apart.clear();
        spool.append(message.array(), from, end - from);
    }

    /** A cell that belongs at this position of the message. */
    private record Apart(int position, Object cell) {}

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

    private void write(Object cell) throws IOException {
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
}
