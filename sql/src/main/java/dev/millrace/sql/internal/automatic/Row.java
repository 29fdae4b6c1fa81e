package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.LeafVisitor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The values of one row to be. */
final class Row {
    static final int NOT_IN_AN_ARRAY = LeafVisitor.NOT_IN_AN_ARRAY;

    private final DataRecord record;
    private final Message message;
    private final int index;
    private final long number;
    private final List<Cell> cells = new ArrayList<>();
    private @Nullable MergeKey key;

    /** A value, and the column that was found for it. Without one it goes to the overflow. */
    static final class Cell {
        final PayloadKey key;
        final Leaf value;

        @Nullable
        Slot slot;

        Cell(PayloadKey key, Leaf value) {
            this.key = key;
            this.value = value;
        }
    }

    Row(DataRecord record, int index, long number) {
        this.record = record;
        this.number = number;
        this.message = (Message) record.entry();
        this.index = index;
    }

    DataRecord record() {
        return record;
    }

    Message message() {
        return message;
    }

    /** Its record's index, or its place in a payload that is an array of objects. */
    int index() {
        return index;
    }

    /** Whether it is all of a record that another node split from a message, and so is shown as it would be there. */
    boolean isForwardedPart() {
        return index == NOT_IN_AN_ARRAY && message.part() != Entry.NO_PART;
    }

    String shownId() {
        return isForwardedPart() ? message.idOfWhole() : message.id();
    }

    int shownIndex() {
        return isForwardedPart() ? message.part() : index;
    }

    /** The rows of a message share one key, since making it reads the whole payload. */
    void knownBy(MergeKey shared) {
        key = shared;
    }

    MergeKey key() {
        return Objects.requireNonNull(key, "The row was not merged");
    }

    /** Tells it from the other rows of its batch. */
    long number() {
        return number;
    }

    List<Cell> cells() {
        return cells;
    }

    void add(PayloadKey key, Leaf value) {
        key.saw(value);
        cells.add(new Cell(key, value));
    }

    /** The values that have no column, as a JSON object in the payload's own shape; null if there are none. */
    @Nullable
    String overflow() {
        ObjectNode document = null;
        long heap = message.payload().length;
        for (Cell cell : cells) {
            if (cell.slot == null) {
                document = document == null ? JsonMapper.shared().createObjectNode() : document;
                heap += message.payload().length > RowHeap.SHORT ? heapInOverflow(cell.value.text()) : 0;
                RowHeap.require(heap);
                cell.key.put(document, cell.value);
            }
        }
        return document == null ? null : document.toString();
    }

    /** The text, and three copies of it with its escapes. */
    private static long heapInOverflow(String text) {
        long escapes = text.chars()
                .mapToLong(c -> c < ' ' ? 5 : c == '"' || c == '\\' ? 1 : 0)
                .sum();
        return (text.length() + escapes) * (RowHeap.isWide(text) ? 8 : 5);
    }
}
