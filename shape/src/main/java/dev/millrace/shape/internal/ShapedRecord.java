package dev.millrace.shape.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.shape.internal.tree.TreePayload;
import dev.millrace.shape.internal.tree.Trees;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A record that has been through shaping. The steps fill it in, and nothing changes it afterwards. */
final class ShapedRecord implements DataRecord {
    private final Entry entry;
    private final int index;
    private final Supplier<? extends Payload> payloads;
    Instant time;

    /** Set where a line of the payload is the record, and so stands in for the original bytes. */
    @Nullable
    TreePayload row;

    boolean rowHasTime;

    @Nullable
    TreePayload item;

    @Nullable
    TreePayload columns;

    List<@Nullable Object> key = List.of();

    @Nullable
    String fault;

    long heap;

    ShapedRecord(Entry entry, int index, Instant time, Supplier<? extends Payload> payloads) {
        this.entry = entry;
        this.index = index;
        this.time = time;
        this.payloads = payloads;
    }

    @Override
    public Entry entry() {
        return entry;
    }

    @Override
    public int index() {
        return index;
    }

    @Override
    public Instant time() {
        return time;
    }

    @Override
    public Payload payload() {
        requireSound();
        return payloads.get();
    }

    @Override
    public @Nullable Payload item() {
        return item;
    }

    @Override
    public @Nullable Payload columns() {
        return columns;
    }

    @Override
    public Payload content() {
        requireSound();
        return columns != null ? columns : item != null ? item : payloads.get();
    }

    @Override
    public byte @Nullable [] json() {
        requireSound();
        TreePayload made = columns != null ? columns : item != null ? item : row;
        if (made == null) {
            return null;
        }
        Object tree = made.tree();
        if (rowHasTime && made.equals(row) && tree instanceof Map<?, ?> fields) {
            Map<String, @Nullable Object> dated = new LinkedHashMap<>(Map.of("time", time.toString()));
            fields.forEach((name, value) -> Trees.putBeside(dated, (String) name, value));
            tree = dated;
        }
        return Trees.json(tree).getBytes(UTF_8);
    }

    private void requireSound() {
        if (fault != null) {
            throw new BadEntryException(fault);
        }
    }

    @Override
    public List<@Nullable Object> key() {
        return key;
    }

    @Override
    public @Nullable String fault() {
        return fault;
    }

    @Override
    public long heap() {
        return heap;
    }
}
