package dev.millrace.sql.internal.automatic;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.sql.internal.automatic.Row.Cell;
import dev.millrace.sql.internal.database.Dialect;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One table's columns as they were last read, and the rules by which values find one or call for another. */
final class Layout {
    static final int MAX_COLUMNS = 1000;

    private final Dialect dialect;
    private final List<Stamp> stamps;
    private final Set<String> reserved = new HashSet<>();
    private final Map<String, Slot> byName = new HashMap<>();
    private final Map<String, Slot> unclaimed = new HashMap<>();
    private final Map<String, Slot> firstByKey = new HashMap<>();
    private final Map<String, Map<ColumnKind, Slot>> siblingsByKey = new HashMap<>();
    private int width;
    private int tableBytes;

    /**
     * What a batch needs.
     *
     * @param created the columns to add to the table
     * @param claimed those, and the ones it had already, to add to the map
     */
    record Growth(List<Slot> created, List<Slot> claimed) {}

    /**
     * Describes a table.
     *
     * @param mapped its columns that are in the map
     * @param others those that someone else made, which a key of the same name may claim
     */
    Layout(Dialect dialect, List<Stamp> stamps, List<Slot> mapped, List<Slot> others) {
        this.dialect = dialect;
        this.stamps = stamps;
        stamps.forEach(stamp -> reserved.add(stamp.column()));
        reserved.addAll(dialect.systemColumns());
        mapped.forEach(this::register);
        others.forEach(slot -> unclaimed.put(dialect.fold(slot.name()), slot));
        width = mapped.size() + others.size();
        mapped.forEach(this::count);
        others.forEach(this::count);
    }

    private void count(Slot slot) {
        tableBytes += dialect.bytesInRow(slot.kind().sentAs());
    }

    private void register(Slot slot) {
        byName.put(dialect.fold(slot.name()), slot);
        if (slot.key() != null && slot.sibling()) {
            siblingsByKey
                    .computeIfAbsent(slot.key(), key -> new EnumMap<>(ColumnKind.class))
                    .put(slot.kind(), slot);
        } else if (slot.key() != null) {
            firstByKey.put(slot.key(), slot);
        }
    }

    int width() {
        return width;
    }

    /** The columns of our own that the table has. */
    Map<Stamp, Slot> stamps() {
        Map<Stamp, Slot> present = new EnumMap<>(Stamp.class);
        for (Stamp stamp : stamps) {
            Slot slot = byName.get(stamp.column());
            if (slot != null && slot.key() == null) {
                present.put(stamp, slot);
            }
        }
        return present;
    }

    /** The columns that are given a payload's values. */
    List<Slot> payloadSlots() {
        return byName.values().stream()
                .filter(slot -> slot.key() == null
                        ? slot.name().equals(Stamp.OVERFLOW.column())
                        : slot.kind() != ColumnKind.OTHER)
                .toList();
    }

    /** Whether a column of integers here is something else in the newer layout. */
    boolean wasWidenedIn(Layout newer) {
        return firstByKey.values().stream()
                .filter(slot -> slot.kind() == ColumnKind.BIGINT)
                .anyMatch(slot -> {
                    Slot now = newer.firstByKey.get(slot.key());
                    return now == null || now.kind() != ColumnKind.BIGINT;
                });
    }

    /** Gives each value its column, and says whether the table will do as it is. */
    boolean place(List<Row> rows, Set<String> unwidenable) {
        Set<Stamp> wanted = EnumSet.noneOf(Stamp.class);
        boolean complete = true;
        for (Row row : rows) {
            for (Cell cell : row.cells()) {
                cell.slot = find(cell);
                complete &= cell.slot != null || !(mayAdd(cell.key) || tooNarrow(cell, unwidenable) != null);
            }
            finish(row, wanted);
        }
        return complete && stamps().keySet().containsAll(wanted);
    }

    /** A column of integers that has to be widened before these rows are placed. */
    Optional<Slot> tooNarrow(List<Row> rows, Set<String> unwidenable) {
        return rows.stream()
                .flatMap(row -> row.cells().stream())
                .map(cell -> tooNarrow(cell, unwidenable))
                .filter(Objects::nonNull)
                .findFirst();
    }

    private @Nullable Slot tooNarrow(Cell cell, Set<String> unwidenable) {
        if (cell.value.kind() != ColumnKind.DOUBLE || cell.key.isTooLongForAColumn() || find(cell) != null) {
            return null;
        }
        Slot first = firstByKey.get(cell.key.path());
        return first != null && first.kind() == ColumnKind.BIGINT && !unwidenable.contains(first.name()) ? first : null;
    }

    /** Adds the columns that the rows need, and gives each value its own. The caller makes the table agree. */
    Growth grow(List<Row> rows) {
        Growth growth = new Growth(new ArrayList<>(), new ArrayList<>());
        for (Stamp stamp : stamps) {
            if (stamp.isInherited() ? unclaimed.containsKey(stamp.column()) : !stamp.isOnDemand()) {
                require(stamp, growth);
            }
        }
        Set<Stamp> wanted = EnumSet.noneOf(Stamp.class);
        for (Row row : rows) {
            for (Cell cell : row.cells()) {
                cell.slot = find(cell);
                // Twice at most: a first column that was claimed may not hold the value.
                while (cell.slot == null && mayAdd(cell.key)) {
                    add(cell, growth);
                    cell.slot = find(cell);
                }
            }
            finish(row, wanted);
        }
        wanted.forEach(stamp -> require(stamp, growth));
        return growth;
    }

    private @Nullable Slot find(Cell cell) {
        if (cell.key.isTooLongForAColumn()) {
            return null;
        }
        Slot first = firstByKey.get(cell.key.path());
        if (first != null && first.type().holds(cell.value)) {
            return first;
        }
        ColumnKind kind = kindFor(cell.value);
        if (first != null && first.kind() == ColumnKind.TEXT && kind == ColumnKind.TEXT) {
            return first;
        }
        Slot sibling = siblingsByKey.getOrDefault(cell.key.path(), Map.of()).get(kind);
        return first == null && kind != ColumnKind.BASE64 ? null : sibling;
    }

    /** Digits that this database's decimals cannot hold are kept as text. */
    private ColumnKind kindFor(Leaf value) {
        boolean fits = value.kind() != ColumnKind.DECIMAL
                || ColumnType.of(ColumnKind.DECIMAL, dialect).holds(value);
        return fits ? value.kind() : ColumnKind.TEXT;
    }

    private boolean mayAdd(PayloadKey key) {
        return width < MAX_COLUMNS && tableBytes < dialect.maxTableBytes() && !key.isTooLongForAColumn();
    }

    /** Takes their columns from the values that a row has no room for, and notes the columns of ours that it needs. */
    private void finish(Row row, Set<Stamp> wanted) {
        int bytes = 0;
        for (Cell cell : row.cells()) {
            if (cell.slot != null) {
                bytes += dialect.bytesInRow(cell.slot.kind().sentAs());
            }
            if (cell.slot == null || bytes > dialect.maxRowBytes()) {
                cell.slot = null;
                wanted.add(Stamp.OVERFLOW);
            }
        }
        if (row.shownIndex() != Row.NOT_IN_AN_ARRAY && stamps.contains(Stamp.INDEX)) {
            wanted.add(Stamp.INDEX);
        } else if (row.isForwardedPart() && stamps.contains(Stamp.FORWARDED_INDEX)) {
            wanted.add(Stamp.FORWARDED_INDEX);
        }
    }

    private void add(Cell cell, Growth growth) {
        ColumnKind kind = kindFor(cell.value);
        Slot first = firstByKey.get(cell.key.path());
        // Base64 is never a key's first column, where it would pass for text.
        boolean sibling = first != null || kind == ColumnKind.BASE64;
        String name = first == null ? nameOf(cell.key) : first.name();
        if (sibling) {
            name += SnakeCaseNames.SEPARATOR + "v_" + kind.label();
        } else if (kind == ColumnKind.BIGINT && cell.key.wantsDouble()) {
            kind = ColumnKind.DOUBLE;
        }
        String free = freeName(dialect.columnName(name), sibling ? kind : null);
        Slot existing = unclaimed.get(free);
        ColumnType type = existing == null || sibling
                ? ColumnType.of(kind, dialect)
                : existing.type().converting();
        claim(free, cell.key.path(), type, sibling, growth);
    }

    /** In a table that dlt made, a key goes on in the column that dlt gave it. */
    private String nameOf(PayloadKey key) {
        String ascii = key.columnName(SnakeCaseNames::asciiSnakeCase);
        boolean inherited = byName.containsKey(Stamp.DLT_ID.column()) && unclaimed.containsKey(ascii);
        return inherited ? ascii : key.columnName(SnakeCaseNames::snakeCase);
    }

    /** No key is ever named with two underscores and then a digit, so a numbered name takes nobody's place. */
    private String freeName(String wanted, @Nullable ColumnKind required) {
        for (int number = 1; ; number++) {
            String name = SnakeCaseNames.shorten(number == 1 ? wanted : wanted + SnakeCaseNames.SEPARATOR + number);
            Slot existing = unclaimed.get(name);
            boolean usable = existing == null
                    || required == null
                    || existing.type().equals(ColumnType.declared(required.typeName(dialect), dialect));
            if (usable && !reserved.contains(name) && !byName.containsKey(name)) {
                return name;
            }
        }
    }

    private void require(Stamp stamp, Growth growth) {
        requireNameOf(stamp);
        if (!byName.containsKey(stamp.column())) {
            claim(stamp.column(), null, ColumnType.of(stamp.kind(), dialect), false, growth);
        }
    }

    /** Throws if a key has taken the name of that column of ours. */
    void requireNameOf(Stamp stamp) {
        Slot slot = byName.get(stamp.column());
        if (slot != null && slot.key() != null) {
            throw new ConflictException("the column " + slot.name() + " holds the key " + quote(slot.key()) + ", and "
                    + (stamp == Stamp.RECORD_TIME ? "the records' own time" : "this source")
                    + " needs its name; rename the column, or choose another table");
        }
    }

    private void claim(String name, @Nullable String key, ColumnType type, boolean sibling, Growth growth) {
        Slot existing = unclaimed.remove(name);
        Slot slot = existing == null
                ? new Slot(name, key, type, sibling, width++)
                : new Slot(existing.name(), key, type, sibling, existing.position());
        if (existing == null) {
            growth.created().add(slot);
            count(slot);
        }
        growth.claimed().add(slot);
        register(slot);
    }
}
