package dev.millrace.shape.internal.tree;

import dev.millrace.core.internal.record.Payload;
import org.jspecify.annotations.Nullable;

/** A payload that expressions can read. */
public interface TreeSource extends Payload {
    /** At least the selected parts. Plain text is a string, binary is its Base64, and an empty payload is null. */
    @Nullable
    Object tree(FieldSelection selection, TreeBudget budget);
}
