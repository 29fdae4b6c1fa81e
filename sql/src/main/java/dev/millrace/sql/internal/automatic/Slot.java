package dev.millrace.sql.internal.automatic;

import org.jspecify.annotations.Nullable;

/**
 * A column that holds a key's values, or one of our own.
 *
 * @param key the key's path; null for a column of our own
 * @param sibling whether it takes only what the key's first column cannot
 * @param position its place in the table, from 0
 */
record Slot(String name, @Nullable String key, ColumnType type, boolean sibling, int position) {
    ColumnKind kind() {
        return type.kind();
    }
}
