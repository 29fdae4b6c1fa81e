package dev.millrace.connectors.contract.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.DataRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A destination in memory, which keeps positions with its entries as a database does. */
public final class MemoryTable implements Sink {
    private final List<Entry> entries = new ArrayList<>();
    private final Map<String, String> positions = new HashMap<>();

    @Override
    public synchronized @Nullable String claim(String partition) {
        return positions.get(partition);
    }

    @Override
    public void commit(RecordBatch batch, Rejections rejections) {
        store(new Batch(batch.records().stream().map(DataRecord::entry).toList(), batch.positions()));
    }

    public synchronized void store(Batch batch) {
        entries.addAll(batch.entries());
        positions.putAll(batch.positions());
    }

    public synchronized Map<String, String> positions() {
        return Map.copyOf(positions);
    }

    /** As an operator would who deletes a cursor's row. */
    public synchronized void forget(String partition) {
        requireNonNull(positions.remove(partition), partition);
    }

    /** The table as a backup taken now would restore it. */
    public synchronized MemoryTable copy() {
        MemoryTable copy = new MemoryTable();
        copy.store(new Batch(entries, positions));
        return copy;
    }

    public synchronized List<Entry> entries() {
        return List.copyOf(entries);
    }

    public List<Message> messages() {
        return entries().stream().map(Message.class::cast).toList();
    }

    public List<String> texts() {
        return messages().stream()
                .map(message -> new String(message.payload(), UTF_8))
                .toList();
    }

    public List<Provenance> provenances() {
        return messages().stream()
                .map(message -> requireNonNull(message.provenance()))
                .toList();
    }

    /** What redeliveries are merged on. */
    public List<String> keys() {
        return provenances().stream()
                .map(provenance -> provenance.source() + " " + provenance.id())
                .toList();
    }

    @Override
    public void close() {}
}
