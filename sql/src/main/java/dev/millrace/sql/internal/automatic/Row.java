package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.message.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The values of one row to be. */
final class Row {
    static final int NOT_IN_AN_ARRAY = -1;

    private final Message message;
    private final int index;
    private final List<Cell> cells = new ArrayList<>();
    private @Nullable MergeKey key;

    /** A value, and the column that was found for it. Without one it goes to the overflow. */
    static final class Cell {
        final Key key;
        final Value value;

        @Nullable
        Slot slot;

        Cell(Key key, Value value) {
            this.key = key;
            this.value = value;
        }
    }

    Row(Message message, int index) {
        this.message = message;
        this.index = index;
    }

    Message message() {
        return message;
    }

    /** Its place in a payload that is an array of objects. */
    int index() {
        return index;
    }

    /** The rows of a message share one key, since making it reads the whole payload. */
    void knownBy(MergeKey shared) {
        key = shared;
    }

    MergeKey key() {
        return Objects.requireNonNull(key, "The row was not merged");
    }

    List<Cell> cells() {
        return cells;
    }

    void add(Key key, Value value) {
        key.saw(value);
        cells.add(new Cell(key, value));
    }

    /** The values that have no column, as a JSON object in the payload's own shape; null if there are none. */
    @Nullable
    String overflow() {
        ObjectNode document = null;
        for (Cell cell : cells) {
            if (cell.slot == null) {
                document = document == null ? JsonMapper.shared().createObjectNode() : document;
                cell.key.put(document, cell.value);
            }
        }
        return document == null ? null : document.toString();
    }
}
