package dev.millrace.broker.internal.journal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The records that may be asked for before the log can give them back, which is once they are synced. */
final class UnsyncedRecords<T> {
    private final List<T> records = new ArrayList<>();
    private long[] offsets = new long[64];

    int size() {
        return records.size();
    }

    void add(long offset, T record) {
        if (size() == offsets.length) {
            offsets = Arrays.copyOf(offsets, size() * 2);
        }
        offsets[size()] = offset;
        records.add(record);
    }

    @Nullable
    T find(long offset) {
        int size = size();
        if (size == 0 || offset < offsets[0]) {
            return null;
        }
        // A subscriber that keeps up asks for the newest.
        int index = offsets[size - 1] == offset ? size - 1 : Arrays.binarySearch(offsets, 0, size, offset);
        return index < 0 ? null : records.get(index);
    }

    void removeBelow(long offset) {
        if (size() == 0 || offset <= offsets[0]) {
            return;
        }
        int found = Arrays.binarySearch(offsets, 0, size(), offset);
        int removed = found < 0 ? -found - 1 : found;
        records.subList(0, removed).clear();
        System.arraycopy(offsets, removed, offsets, 0, size());
    }
}
