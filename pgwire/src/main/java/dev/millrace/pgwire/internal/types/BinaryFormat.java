package dev.millrace.pgwire.internal.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.query.ValueType;
import dev.millrace.core.internal.query.ValueType.Kind;
import dev.millrace.pgwire.internal.wire.ClientMessage;
import dev.millrace.pgwire.internal.wire.PgError;
import dev.millrace.pgwire.internal.wire.SqlState;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's binary format: results are written in it, and parameters are read from it into text. */
final class BinaryFormat {
    private static final LocalDateTime EPOCH = LocalDateTime.of(2000, 1, 1, 0, 0);
    private static final long EPOCH_SECOND = EPOCH.toEpochSecond(ZoneOffset.UTC);
    private static final BigInteger NUMERIC_BASE = BigInteger.valueOf(10_000);
    private static final int NUMERIC_NEGATIVE = 0x4000;

    /** Well beyond the 38 decimal digits that DuckDB has. */
    private static final int MAX_NUMERIC_DIGITS = 100;

    private BinaryFormat() {}

    static byte[] of(ValueType type, Object value) {
        ByteBuf out = Unpooled.buffer(16);
        if (!type.list()) {
            return ByteBufUtil.getBytes(scalar(type.kind(), value, out));
        }
        List<?> elements = (List<?>) value;
        out.writeInt(elements.isEmpty() ? 0 : 1).writeInt(elements.stream().anyMatch(Objects::isNull) ? 1 : 0);
        out.writeInt(PgType.of(type).oid());
        if (!elements.isEmpty()) {
            out.writeInt(elements.size()).writeInt(1);
        }
        for (Object element : elements) {
            int start = out.writeInt(-1).writerIndex();
            if (element != null) {
                scalar(type.kind(), element, out).setInt(start - 4, out.writerIndex() - start);
            }
        }
        return ByteBufUtil.getBytes(out);
    }

    private static ByteBuf scalar(Kind kind, Object value, ByteBuf out) {
        return switch (kind) {
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case SMALLINT -> out.writeShort((Integer) value);
            case INTEGER -> out.writeInt((Integer) value);
            case BIGINT -> out.writeLong((Long) value);
            case DECIMAL -> numeric((BigDecimal) value, out);
            case FLOAT -> out.writeFloat((Float) value);
            case DOUBLE -> out.writeDouble((Double) value);
            case BYTES -> out.writeBytes((byte[]) value);
            case UUID -> out.writeBytes(HexFormat.of().parseHex(((String) value).replace("-", "")));
            // The least and the greatest stand for the infinities.
            case DATE ->
                out.writeInt((int) Math.max(
                        Integer.MIN_VALUE,
                        Math.min(Integer.MAX_VALUE, ChronoUnit.DAYS.between(EPOCH.toLocalDate(), (LocalDate) value))));
            case TIME -> out.writeLong(((Duration) value).toNanos() / 1000);
            case TIMESTAMP -> out.writeLong(micros(((LocalDateTime) value).toInstant(ZoneOffset.UTC)));
            case INSTANT -> out.writeLong(micros((Instant) value));
            case INTERVAL -> {
                PgInterval interval = PgInterval.parse((String) value);
                yield out.writeLong(interval.micros()).writeInt(interval.days()).writeInt(interval.months());
            }
            case TEXT, JSON, NESTED, UNKNOWN ->
                out.writeBytes(TextFormat.scalar(kind, value, ZoneOffset.UTC).getBytes(UTF_8));
        };
    }

    private static long micros(Instant time) {
        long seconds = time.getEpochSecond() - EPOCH_SECOND;
        if (Math.abs(seconds) >= Long.MAX_VALUE / 1_000_000) {
            return seconds > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
        }
        return seconds * 1_000_000 + time.getNano() / 1000;
    }

    /** Digits in base 10,000, the weight of the first, the sign, and how many decimals to show. */
    private static ByteBuf numeric(BigDecimal number, ByteBuf out) {
        int fractionDigits = (number.scale() + 3) / 4;
        Deque<Integer> digits = new ArrayDeque<>();
        for (BigInteger rest = number.abs().setScale(4 * fractionDigits).unscaledValue();
                rest.signum() > 0;
                rest = rest.divide(NUMERIC_BASE)) {
            digits.addFirst(rest.mod(NUMERIC_BASE).intValue());
        }
        int weight = digits.isEmpty() ? 0 : digits.size() - fractionDigits - 1;
        while (!digits.isEmpty() && digits.getLast() == 0) {
            digits.removeLast();
        }
        out.writeShort(digits.size()).writeShort(weight);
        out.writeShort(number.signum() < 0 ? NUMERIC_NEGATIVE : 0).writeShort(number.scale());
        digits.forEach(out::writeShort);
        return out;
    }

    static String read(PgType type, byte[] bytes) {
        if (!type.isText() && type.length() > 0 && bytes.length != type.length()) {
            throw malformed(type);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            return switch (type) {
                case BOOL -> in.get() == 0 ? "f" : "t";
                case BYTEA -> TextFormat.scalar(Kind.BYTES, bytes, ZoneOffset.UTC);
                case INT2 -> Short.toString(in.getShort());
                case INT4 -> Integer.toString(in.getInt());
                case OID -> Integer.toUnsignedString(in.getInt());
                case INT8 -> Long.toString(in.getLong());
                case FLOAT4 -> Float.toString(in.getFloat());
                case FLOAT8 -> Double.toString(in.getDouble());
                case NUMERIC -> readNumeric(in);
                case UUID -> new UUID(in.getLong(), in.getLong()).toString();
                case DATE -> readDate(in.getInt());
                case TIME -> new PgInterval(0, 0, in.getLong()).text();
                case TIMESTAMP, TIMESTAMPTZ -> readTimestamp(in.getLong(), type == PgType.TIMESTAMPTZ);
                case INTERVAL -> in.getInt(12) + " months " + in.getInt(8) + " days " + in.getLong(0) + " microseconds";
                case JSONB -> {
                    if (in.get() != 1) {
                        throw malformed(type);
                    }
                    yield ClientMessage.text(Arrays.copyOfRange(bytes, 1, bytes.length));
                }
                case CHAR, NAME, TEXT, BPCHAR, VARCHAR, JSON -> ClientMessage.text(bytes);
            };
        } catch (BufferUnderflowException e) {
            throw malformed(type);
        }
    }

    static List<@Nullable String> readArray(PgType type, byte[] bytes) {
        ClientMessage in = new ClientMessage(ClientMessage.STARTUP, bytes);
        int dimensions = in.int32();
        in.int32();
        if (in.int32() != type.oid() || dimensions < 0) {
            throw malformed(type);
        } else if (dimensions > 1) {
            throw ArrayLiteral.tooManyDimensions();
        }
        List<@Nullable String> elements = new ArrayList<>();
        if (dimensions == 1) {
            int count = in.int32();
            in.int32();
            for (int i = 0; i < count; i++) {
                byte[] element = in.value();
                elements.add(element == null ? null : read(type, element));
            }
        }
        return elements;
    }

    private static String readDate(int days) {
        LocalDate date = days == Integer.MAX_VALUE
                ? LocalDate.MAX
                : days == Integer.MIN_VALUE
                        ? LocalDate.MIN
                        : EPOCH.toLocalDate().plusDays(days);
        return TextFormat.scalar(Kind.DATE, date, ZoneOffset.UTC);
    }

    private static String readTimestamp(long micros, boolean zoned) {
        if (micros == Long.MAX_VALUE || micros == Long.MIN_VALUE) {
            return micros > 0 ? "infinity" : "-infinity";
        }
        LocalDateTime time = EPOCH.plus(micros, ChronoUnit.MICROS);
        return TextFormat.scalar(Kind.TIMESTAMP, zoned ? time.toInstant(ZoneOffset.UTC) : time, ZoneOffset.UTC);
    }

    private static String readNumeric(ByteBuffer in) {
        int count = in.getShort();
        int weight = in.getShort();
        int sign = in.getShort();
        int scale = in.getShort();
        if ((sign != 0 && sign != NUMERIC_NEGATIVE)
                || Math.max(Math.abs(weight), Math.max(count, Math.abs(scale))) > MAX_NUMERIC_DIGITS) {
            throw ParameterLiterals.beyondDecimal();
        }
        BigDecimal number = BigDecimal.ZERO;
        for (int i = 0; i < count; i++) {
            number = number.add(BigDecimal.valueOf(in.getShort(), 4 * (i - weight)));
        }
        number = number.setScale(scale, RoundingMode.DOWN);
        return (sign == 0 ? number : number.negate()).toPlainString();
    }

    private static PgError malformed(PgType type) {
        return SqlState.INVALID_BINARY.error(
                "a parameter is not in the binary format of " + type.name().toLowerCase(Locale.ROOT));
    }
}
