package dev.millrace.databases.duckdb.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** Values as a change holds them. Each comes back as the same class, by which the driver chooses its SQL type. */
final class ChangeValues {
    private static final int NULL = 0;
    private static final int TEXT = 1;
    private static final int BYTES = 2;
    private static final int BOOLEAN = 3;
    private static final int INTEGER = 4;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int DECIMAL = 7;
    private static final int INSTANT = 8;
    private static final int ZONED = 9;

    private ChangeValues() {}

    static void write(DataOutput out, @Nullable Object value) throws IOException {
        if (value == null) {
            out.writeByte(NULL);
        } else if (value instanceof String text) {
            out.writeByte(TEXT);
            writeText(out, text);
        } else if (value instanceof byte[] bytes) {
            out.writeByte(BYTES);
            writeBytes(out, bytes);
        } else if (value instanceof Boolean truth) {
            out.writeByte(BOOLEAN);
            out.writeBoolean(truth);
        } else if (value instanceof Integer number) {
            out.writeByte(INTEGER);
            out.writeInt(number);
        } else if (value instanceof Long number) {
            out.writeByte(LONG);
            out.writeLong(number);
        } else if (value instanceof Double number) {
            out.writeByte(DOUBLE);
            out.writeDouble(number);
        } else if (value instanceof BigDecimal number) {
            out.writeByte(DECIMAL);
            writeText(out, number.toString());
        } else if (value instanceof Instant time) {
            out.writeByte(INSTANT);
            writeTime(out, time);
        } else if (value instanceof OffsetDateTime time) {
            out.writeByte(ZONED);
            writeTime(out, time.toInstant());
        } else {
            throw new IOException("a change cannot hold a " + value.getClass().getName());
        }
    }

    static @Nullable Object read(DataInput in) throws IOException {
        return switch (in.readByte()) {
            case NULL -> null;
            case TEXT -> readText(in);
            case BYTES -> readBytes(in);
            case BOOLEAN -> in.readBoolean();
            case INTEGER -> in.readInt();
            case LONG -> in.readLong();
            case DOUBLE -> in.readDouble();
            case DECIMAL -> new BigDecimal(readText(in));
            case INSTANT -> readTime(in);
            case ZONED -> readTime(in).atOffset(ZoneOffset.UTC);
            default -> throw newer();
        };
    }

    static IOException newer() {
        return new IOException("a newer Millrace made the change; upgrade this member");
    }

    static void writeText(DataOutput out, String text) throws IOException {
        writeBytes(out, text.getBytes(UTF_8));
    }

    static String readText(DataInput in) throws IOException {
        return new String(readBytes(in), UTF_8);
    }

    private static void writeBytes(DataOutput out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static byte[] readBytes(DataInput in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }

    private static void writeTime(DataOutput out, Instant time) throws IOException {
        out.writeLong(time.getEpochSecond());
        out.writeInt(time.getNano());
    }

    private static Instant readTime(DataInput in) throws IOException {
        return Instant.ofEpochSecond(in.readLong(), in.readInt());
    }
}
