package dev.millrace.shape.internal.series;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.shape.internal.tree.FieldSelection;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.TreePayload;
import dev.millrace.shape.internal.tree.TreeSource;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says that a series has gone silent, or is back. Its entry is made up for it, and holds all of it as JSON, so a dead letter
 * can keep it like any other.
 */
record SilenceRecord(Entry entry, TreePayload columns, List<@Nullable Object> key) implements DataRecord {
    static final String ID_PREFIX = "silence-";

    private static final int HEAP = 1500;

    static boolean isItsEntry(Entry entry) {
        return entry.id().startsWith(ID_PREFIX) && !(entry instanceof Message message && message.provenance() != null);
    }

    static SilenceRecord of(Entry entry, ShapeSettings shape) {
        TreeSource json = (TreeSource) PayloadDecoder.JSON.whole(entry).payload();
        TreePayload columns = TreePayload.of(json.tree(FieldSelection.all(), new TreeBudget(0)));
        List<@Nullable Object> key = new ArrayList<>();
        shape.key().forEach(name -> key.add(columns.at(List.of(name))));
        return new SilenceRecord(entry, columns, key);
    }

    @Override
    public int index() {
        return WHOLE;
    }

    @Override
    public Instant time() {
        return Instant.ofEpochMilli(entry.time());
    }

    @Override
    public Payload payload() {
        return columns;
    }

    @Override
    public byte[] json() {
        return columns.text().getBytes(UTF_8);
    }

    @Override
    public long heap() {
        return HEAP;
    }
}
