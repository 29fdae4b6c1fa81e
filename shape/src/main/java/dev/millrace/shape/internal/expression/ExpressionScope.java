package dev.millrace.shape.internal.expression;

import dev.millrace.core.internal.Once;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.template.Placeholder;
import dev.millrace.core.internal.value.Values;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.TreePayload;
import dev.millrace.shape.internal.tree.TreeSource;
import java.time.Instant;
import java.util.AbstractMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The object that an expression starts from: one record's names, each looked up only when it is asked for. */
public final class ExpressionScope extends AbstractMap<String, @Nullable Object> {
    private final ExpressionNames names;
    private final DataRecord record;
    private final Supplier<@Nullable Object> payload;
    private long effort;

    /** The payload's tree is asked for as often as it is named. */
    public ExpressionScope(ExpressionNames names, DataRecord record, Supplier<@Nullable Object> payload) {
        this.names = names;
        this.record = record;
        this.payload = payload;
    }

    static ExpressionScope of(ExpressionNames names, DataRecord record) {
        TreeSource source = (TreeSource) record.payload();
        Supplier<TreePayload> tree =
                new Once<>(() -> TreePayload.of(source.tree(names.selection(), new TreeBudget(0))));
        return new ExpressionScope(names, record, () -> tree.get().tree());
    }

    /** How many of {@link Effort}'s steps all the evaluations here have taken. */
    public long steps() {
        return effort / Effort.OF_A_STEP;
    }

    void spent(long units) {
        effort += units;
    }

    /** Throws {@link BadEntryException} if the name needs a payload that is broken. */
    @Nullable
    Object root(String name) {
        return switch (name) {
            case "payload" -> payload.get();
            case "item" -> record.item() instanceof TreePayload item ? item.tree() : null;
            case "columns" -> record.columns() instanceof TreePayload columns ? columns.tree() : null;
            case "metadata" -> group(name);
            case "topic" -> record.entry() instanceof Message ? group(name) : field(name);
            case "props" -> record.entry() instanceof Message message ? properties(message) : null;
            default -> field(name);
        };
    }

    private @Nullable Object field(String name) {
        Placeholder field = names.field(name, record.entry());
        Object value = field == null ? null : field.value(record, record.payload());
        return value instanceof Instant || value instanceof byte[] ? Values.text(value) : value;
    }

    private Map<String, Object> group(String name) {
        Map<String, Object> members = new LinkedHashMap<>();
        names.group(name).forEach((key, placeholder) -> {
            Object value = placeholder.value(record, record.payload());
            if (value != null) {
                members.put(key, value);
            }
        });
        return members;
    }

    private static Map<String, Object> properties(Message message) {
        Map<String, Object> members = new LinkedHashMap<>();
        message.properties().user().forEach(property -> members.putIfAbsent(property.name(), property.value()));
        return members;
    }

    @Override
    public @Nullable Object get(Object name) {
        try {
            return root((String) name);
        } catch (BadEntryException e) {
            throw new EvaluationFailure(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public boolean containsKey(Object name) {
        return get(name) != null;
    }

    @Override
    public Set<Map.Entry<String, @Nullable Object>> entrySet() {
        Map<String, @Nullable Object> all = new LinkedHashMap<>();
        names.roots().forEach(name -> all.put(name, get(name)));
        all.values().removeIf(Objects::isNull);
        return all.entrySet();
    }
}
