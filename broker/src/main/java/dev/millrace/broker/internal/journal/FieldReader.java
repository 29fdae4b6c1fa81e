package dev.millrace.broker.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads what a {@link FieldWriter} wrote. The log has checked the bytes, so they are trusted. */
final class FieldReader {
    private final ByteBuffer buffer;

    FieldReader(ByteBuffer buffer) {
        this.buffer = buffer;
    }

    long number() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = buffer.get();
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    int integer() {
        return (int) number();
    }

    boolean flag() {
        return number() != 0;
    }

    UUID uuid() {
        return new UUID(number(), number());
    }

    byte[] bytes() {
        byte[] value = new byte[integer()];
        buffer.get(value);
        return value;
    }

    /** Like {@link #bytes}, without the copy. */
    ByteBuffer view() {
        int length = integer();
        int start = buffer.position();
        buffer.position(start + length);
        return buffer.slice(start, length);
    }

    String text() {
        int length = integer();
        int start = buffer.position();
        buffer.position(start + length);
        return new String(buffer.array(), buffer.arrayOffset() + start, length, UTF_8);
    }

    @Nullable
    String optionalText() {
        return flag() ? text() : null;
    }

    <T> List<T> list(Supplier<T> read) {
        int count = integer();
        List<T> items = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            items.add(read.get());
        }
        return items;
    }
}
