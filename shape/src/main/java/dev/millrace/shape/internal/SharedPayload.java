package dev.millrace.shape.internal;

import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.LeafVisitor;
import dev.millrace.shape.internal.tree.FieldSelection;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.TreeSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The payload of all the records that one message was split into. It remembers answers, not the decoded document, so
 * that neither is the message read once for each record nor a batch's documents held together.
 */
final class SharedPayload implements TreeSource {
    private final DataRecord whole;
    private final Map<Object, Optional<Object>> answers = new HashMap<>();
    private @Nullable String text;

    SharedPayload(DataRecord whole) {
        this.whole = whole;
    }

    @Override
    public String text() {
        if (text == null) {
            text = whole.payload().text();
        }
        return text;
    }

    @Override
    public @Nullable Double number() {
        return whole.payload().number();
    }

    @Override
    public @Nullable Object at(List<Object> path) {
        return answers.computeIfAbsent(
                        path, key -> Optional.ofNullable(whole.payload().at(path)))
                .orElse(null);
    }

    @Override
    public @Nullable Object tree(FieldSelection selection, TreeBudget budget) {
        return answers.computeIfAbsent(
                        selection, key -> Optional.ofNullable(((TreeSource) whole.payload()).tree(selection, budget)))
                .orElse(null);
    }

    @Override
    public void walk(LeafVisitor visitor) {
        whole.payload().walk(visitor);
    }
}
