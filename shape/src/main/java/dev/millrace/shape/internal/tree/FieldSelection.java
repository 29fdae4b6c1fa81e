package dev.millrace.shape.internal.tree;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of a document that some expressions can reach. The rest need not be built. Arrays count as no step. */
public final class FieldSelection {
    private final Map<String, FieldSelection> members = new HashMap<>();
    private boolean whole;

    public static FieldSelection all() {
        FieldSelection all = new FieldSelection();
        all.add(List.of());
        return all;
    }

    /** Selects what is under these keys, with all that it holds. */
    public void add(List<String> path) {
        FieldSelection selection = this;
        for (String key : path) {
            selection = selection.members.computeIfAbsent(key, absent -> new FieldSelection());
        }
        selection.whole = true;
    }

    /** Null if nothing under that key is wanted. */
    @Nullable
    FieldSelection member(String key) {
        return whole ? this : members.get(key);
    }
}
