package dev.millrace.core.internal.template;

import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.value.Values;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One {@code ${name}}, ready to be read from any record of its template's kind. */
public final class Placeholder {
    /** What its values are, when they are not null. */
    public enum Type {
        /** String. */
        TEXT,
        /** Long, within 32 bits. */
        INTEGER,
        /** Long. */
        BIGINT,
        /** Boolean. */
        BOOLEAN,
        /** Instant. */
        TIME,
        /** An array of bytes. */
        BYTES,
        /** String, Long, BigDecimal or Boolean, as the payload has it. An object or array is its JSON text. */
        PAYLOAD_FIELD
    }

    private final String name;
    private final Type type;
    private final BiFunction<DataRecord, Payload, @Nullable Object> reader;

    Placeholder(String name, Type type, BiFunction<DataRecord, Payload, @Nullable Object> reader) {
        this.name = name;
        this.type = type;
        this.reader = reader;
    }

    public String name() {
        return name;
    }

    public Type type() {
        return type;
    }

    /** Null when the record has no such field. The payload is the record's, and is shared by a template's placeholders. */
    public @Nullable Object value(DataRecord record, Payload payload) {
        return reader.apply(record, payload);
    }

    public @Nullable String text(DataRecord record, Payload payload) {
        Object value = value(record, payload);
        return value == null ? null : Values.text(value);
    }
}
