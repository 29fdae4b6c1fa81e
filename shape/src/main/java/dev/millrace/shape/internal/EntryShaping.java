package dev.millrace.shape.internal;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.record.RecordDecoder;
import dev.millrace.shape.internal.expression.ExpressionScope;
import dev.millrace.shape.internal.expression.ShapeExpression;
import dev.millrace.shape.internal.format.PayloadFormat;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.TreePayload;
import dev.millrace.shape.internal.tree.TreeSource;
import dev.millrace.shape.internal.tree.Trees;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes one entry through the steps. A record's index counts every row and element, whether it is kept, dropped or bad,
 * so that its id outlasts a change to {@code where}.
 */
final class EntryShaping implements PayloadFormat.Parts {
    private static final int MAX_RECORDS = 100_000;
    private static final long MAX_STEPS = 40_000_000;

    /** Retrying a dead letter decodes its whole message. */
    private static final long MAX_BYTES_OF_LETTERS = 1 << 30;

    private final ShapingSteps steps;
    private final Entry entry;
    private final DataRecord whole;
    private final Instant arrival;
    private final List<DataRecord> records;
    private final int first;
    private final RecordDecoder.Drops drops;
    private final TreeBudget budget;

    private boolean inRows;
    private @Nullable TreePayload parsed;
    private @Nullable BadEntryException unparsable;
    private int nextIndex;
    private int filtered;
    private int faults;
    private @Nullable String firstFault;
    private long stepsTaken;

    EntryShaping(
            ShapingSteps steps, Entry entry, DataRecord whole, List<DataRecord> records, RecordDecoder.Drops drops) {
        this.steps = steps;
        this.entry = entry;
        this.whole = whole;
        this.arrival = whole.time();
        this.records = records;
        this.first = records.size();
        this.drops = drops;
        this.budget = new TreeBudget(entry instanceof Message message ? 4L * message.payload().length : 0);
    }

    /** Returns how many records were filtered out. */
    int run() {
        try {
            if (steps.format != null && entry instanceof Message message) {
                inRows = steps.settings.format().hasRows();
                RowHeap.requireFor(message.payload());
                steps.format.read(message.payload(), budget, this);
                if (records.size() == first && filtered == 0) {
                    drop(DataRecord.WHOLE, "format", "the payload holds no record");
                }
            } else {
                SharedPayload shared = steps.each == null ? null : new SharedPayload(whole);
                split(shared == null ? whole::payload : () -> shared, this::parsedPayload, null, null);
            }
            requireFewFaults();
        } catch (BadEntryException e) {
            records.subList(first, records.size()).clear();
            records.add(bad(DataRecord.WHOLE, String.valueOf(e.getMessage())));
            return 0;
        }
        if (records.size() > first) {
            ((ShapedRecord) records.get(first)).heap = budget.heap();
        }
        return filtered;
    }

    private void requireFewFaults() {
        long bytes = entry instanceof Message message ? message.payload().length : 0;
        if (faults > 1 && faults * bytes > MAX_BYTES_OF_LETTERS) {
            throw new BadEntryException(
                    faults + " of its records are bad, too many to keep one by one. The first: " + firstFault);
        }
    }

    private @Nullable Object parsedPayload() {
        if (unparsable != null) {
            throw unparsable;
        }
        if (parsed == null) {
            try {
                parsed = TreePayload.of(((TreeSource) whole.payload()).tree(steps.selection, budget));
            } catch (BadEntryException e) {
                unparsable = e;
                throw e;
            }
        }
        return parsed.tree();
    }

    @Override
    public void add(@Nullable Object tree, @Nullable Instant time) {
        TreePayload payload = inRows ? TreePayload.of(tree) : TreePayload.ofMessage(tree);
        split(() -> payload, payload::tree, inRows ? payload : null, time);
    }

    @Override
    public void refuse(String reason) {
        records.add(bad(takeIndex(), reason));
    }

    private void split(
            Supplier<Payload> payloads,
            Supplier<@Nullable Object> tree,
            @Nullable TreePayload row,
            @Nullable Instant time) {
        int ownIndex = inRows ? nextIndex : DataRecord.WHOLE;
        ShapedRecord unsplit = new ShapedRecord(entry, ownIndex, time == null ? arrival : time, payloads);
        unsplit.row = row;
        unsplit.rowHasTime = time != null;
        if (steps.each == null) {
            takeIndex();
            finish(unsplit, tree);
            return;
        }
        List<?> items = items(steps.each, unsplit, tree);
        for (Object item : items) {
            ShapedRecord record = new ShapedRecord(entry, takeIndex(), unsplit.time, payloads);
            if (item == null) {
                drop(record.index(), "each", "the element is null");
            } else {
                record.item = TreePayload.of(item);
                finish(record, tree);
            }
        }
    }

    private List<?> items(ShapeExpression each, ShapedRecord unsplit, Supplier<@Nullable Object> tree) {
        ExpressionScope scope = new ExpressionScope(steps.names, unsplit, tree);
        Object found;
        try {
            found = each.evaluate(scope);
        } catch (BadEntryException e) {
            if (!inRows) {
                throw e;
            }
            refuse(String.valueOf(e.getMessage()));
            return List.of();
        } finally {
            spend(scope);
        }
        List<?> items = found instanceof List<?> list ? list : found == null ? List.of() : List.of(found);
        if (items.isEmpty()) {
            drop(unsplit.index(), "each", found == null ? "it is absent" : "the array is empty");
        } else if (scope.steps() > 0) {
            budget.copy(items);
        }
        return items;
    }

    private void finish(ShapedRecord record, Supplier<@Nullable Object> tree) {
        ExpressionScope scope = new ExpressionScope(steps.names, record, tree);
        try {
            if (passes(record, scope)) {
                record.time = time(record, scope);
                record.columns = steps.columns.isEmpty() ? null : columns(scope);
                record.key = steps.settings.key().isEmpty() ? List.of() : key(record, tree);
                records.add(record);
            }
        } catch (BadEntryException e) {
            records.add(bad(record.index(), String.valueOf(e.getMessage())));
        }
        // These limits are the message's, so they are not one record's fault.
        spend(scope);
        budget.values(1);
        if (record.columns != null) {
            budget.copy(record.columns.tree());
        }
    }

    private boolean passes(ShapedRecord record, ExpressionScope scope) {
        if (steps.where == null) {
            return true;
        }
        Object verdict = steps.where.evaluate(scope);
        if (verdict != null && !(verdict instanceof Boolean)) {
            throw steps.where.failure("it gives " + Trees.shown(verdict) + ", which is neither true nor false");
        }
        boolean passes = Boolean.TRUE.equals(verdict);
        if (!passes) {
            drop(record.index(), "where", verdict == null ? "it is absent" : "it is false");
        }
        return passes;
    }

    private Instant time(ShapedRecord record, ExpressionScope scope) {
        Object value = steps.time == null ? null : steps.time.evaluate(scope);
        if (steps.time == null || value == null) {
            return steps.times.plausible(record.time, arrival);
        }
        try {
            return steps.times.plausible(steps.times.of(value, arrival), arrival);
        } catch (BadEntryException e) {
            throw steps.time.failure(String.valueOf(e.getMessage()));
        }
    }

    private TreePayload columns(ExpressionScope scope) {
        Map<String, Object> values = new LinkedHashMap<>();
        steps.columns.forEach((name, expression) -> {
            Object value = expression.evaluate(scope);
            if (value != null) {
                values.put(name, value);
            }
        });
        return TreePayload.of(values);
    }

    private List<@Nullable Object> key(ShapedRecord record, Supplier<@Nullable Object> tree) {
        List<@Nullable Object> key = new ArrayList<>(steps.settings.key().size());
        for (String name : steps.settings.key()) {
            if (steps.keyLevels.contains(name)) {
                key.add(entry instanceof Message message ? steps.topics.level(message.topic(), name) : null);
            } else {
                Object held = record.columns != null
                        ? record.columns.tree()
                        : record.item != null ? record.item.tree() : tree.get();
                key.add(held instanceof Map<?, ?> object ? Trees.value(object.get(name)) : null);
            }
        }
        return key;
    }

    private int takeIndex() {
        if (nextIndex == MAX_RECORDS) {
            throw new BadEntryException("the message makes more than " + MAX_RECORDS + " records");
        }
        return nextIndex++;
    }

    private void spend(ExpressionScope scope) {
        stepsTaken += scope.steps();
        if (stepsTaken > MAX_STEPS) {
            throw new BadEntryException(
                    "the expressions take more than " + MAX_STEPS + " steps for all of the message");
        }
    }

    private void drop(int index, String step, String reason) {
        filtered++;
        drops.dropped(index, step, reason);
    }

    private ShapedRecord bad(int index, String reason) {
        ShapedRecord record = new ShapedRecord(entry, index, arrival, whole::payload);
        record.fault = reason;
        firstFault = faults++ == 0 ? reason : firstFault;
        return record;
    }
}
