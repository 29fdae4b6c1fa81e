package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Mark;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a table or of a query's result.
 *
 * @param others a value whose fields may be further columns. It is null if the columns are all there are, in their order
 */
record SizedRelation(
        double rows, List<Attribute> columns, @Nullable ValueSize others) {
    static final SizedRelation EMPTY = new SizedRelation(1, List.of(), null);

    /**
     * A column.
     *
     * @param price what each mention of it adds, since DuckDB may put its expression in the name's place
     * @param isStored whether a table has it, where it must be measured
     */
    record Attribute(String name, ValueSize size, Mark price, boolean isStored) {
        Attribute(String name, ValueSize size) {
            this(name, size, Mark.NONE, false);
        }

        Attribute sized(ValueSize other) {
            return new Attribute(name, other, price, isStored);
        }
    }

    SizedRelation {
        rows = Math.max(1, Math.min(rows, ValueSize.ANY));
    }

    SizedRelation withRows(double other) {
        return new SizedRelation(other, columns, others);
    }

    SizedRelation mapped(UnaryOperator<ValueSize> change) {
        return new SizedRelation(
                rows,
                columns.stream()
                        .map(column -> column.sized(change.apply(column.size())))
                        .toList(),
                others == null ? null : change.apply(others));
    }

    List<ValueSize> sizes() {
        return columns.stream().map(Attribute::size).toList();
    }

    /** Of whichever column. */
    ValueSize widest() {
        ValueSize widest = ValueSize.oneOf(sizes());
        return others == null ? widest : widest.or(others.opaque());
    }

    private ValueSize at(int index) {
        return others == null && index < columns.size() ? columns.get(index).size() : widest();
    }

    /** With new names for its first columns. */
    SizedRelation renamed(List<String> names) {
        List<Attribute> renamed = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            boolean known = i < columns.size();
            // Where a struct became several columns, each is one of its fields.
            ValueSize size = others == null || others.parts() == null
                    ? at(i)
                    : ValueSize.oneOf(sizes()).or(others.part());
            renamed.add(new Attribute(names.get(i), size, known ? columns.get(i).price() : Mark.NONE, false));
        }
        renamed.addAll(columns.subList(others == null ? Math.min(names.size(), columns.size()) : 0, columns.size()));
        return new SizedRelation(rows, renamed, others);
    }

    /** With the rows of another, whose columns are matched by place or by name. */
    SizedRelation union(SizedRelation other, boolean byName) {
        List<Attribute> both = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            Attribute own = columns.get(i);
            both.add(byName ? own : own.sized(own.size().or(others == null ? other.at(i) : other.widest())));
        }
        both.addAll(byName ? other.columns : List.of());
        ValueSize more = byName ? Objects.requireNonNullElse(other.others, ValueSize.NOTHING) : other.widest();
        ValueSize further = others != null ? others.or(more) : byName ? more : null;
        return new SizedRelation(rows + other.rows, both, further).mapped(size -> size.repeated(2));
    }
}
