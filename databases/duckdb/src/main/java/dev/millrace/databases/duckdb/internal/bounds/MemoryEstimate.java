package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import dev.millrace.databases.duckdb.internal.bounds.NamedObjects.Expansion;
import dev.millrace.databases.duckdb.internal.bounds.NamedObjects.Measures;
import dev.millrace.sql.internal.syntax.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The most memory that a statement's expressions can take at once, beside what DuckDB counts.
 *
 * <p>A name may stand for what another expression has built, by way of an alias, a subquery, a view or a generated column. No
 * name is resolved here. Each is taken to be as large as the largest value that anything names, and the statement is
 * walked once more for each step that such a chain can have.
 */
final class MemoryEstimate {
    private static final int BYTES_OF_A_PLANNED_TERM = 1000;
    private static final int MAX_STEPS = 64;

    /** A list that grows is held twice, and then sorted. */
    private static final int COPIES_WHILE_GATHERING = 3;

    /**
     * What a statement runs on.
     *
     * @param times how often it is run at once, with values of at most the sizes of the arguments
     * @param vector the rows that all of DuckDB's threads take at once
     * @param written how large a value may be that an earlier run has left in a table
     * @param changed the most rows that its outermost level yields
     */
    record Given(List<ValueSize> arguments, int times, double vector, Measures data, double written, double changed) {}

    record Mark(double bytes, double terms) {}

    private record Selected(String alias, List<String> mentions) {}

    private final FunctionSizes functions;
    private final NamedObjects objects;
    private final Given given;

    // What the walk before this one found.
    private final @Nullable MemoryEstimate before;

    private final Set<String> relations = new HashSet<>();
    private final Set<String> read = new HashSet<>();
    private final Set<String> columns = new HashSet<>();
    private final List<Selected> selected = new ArrayList<>();
    private double bytes;
    private double terms;
    private double writtenTerms;
    private double nameLeaves;
    private double pushedCopies = 1;
    private double widestItem = 1;
    private double named;
    private double namedRow;
    private double assigned;
    private double listedRows;
    private int sources;
    private int steps;
    private boolean endless;
    private boolean spread;
    private double largest;
    private double costliest;
    private String culprit = "the statement";
    private @Nullable String unknown;

    private MemoryEstimate(
            FunctionSizes functions, NamedObjects objects, Given given, @Nullable MemoryEstimate before) {
        this.functions = functions;
        this.objects = objects;
        this.given = given;
        this.before = before;
    }

    static MemoryEstimate of(Statement statement, FunctionSizes functions, NamedObjects objects, Given given) {
        // The first walk only counts the sources and the steps.
        MemoryEstimate shape = new MemoryEstimate(functions, objects, given, null).walk(statement);
        shape.named = 0;
        shape.namedRow = 0;
        MemoryEstimate last = new MemoryEstimate(functions, objects, given, shape).walk(statement);
        for (int step = 0; step < Math.min(MAX_STEPS, shape.steps); step++) {
            MemoryEstimate next = new MemoryEstimate(functions, objects, given, last).walk(statement);
            boolean settled = next.named == last.named && next.namedRow == last.namedRow;
            last = next;
            if (settled) {
                break;
            }
        }
        return last;
    }

    private MemoryEstimate walk(Statement statement) {
        double rows = new StatementWalk(this, statement, given.arguments()).walk(given.times(), true);
        if (statement.has(0, "ALTER", "CREATE")
                || statement.tokens().stream().anyMatch(token -> token.is("CONFLICT"))) {
            // It works on rows that are there, and has the new ones under a name.
            statement.tokens().forEach(token -> read.add(NamedObjects.lower(token)));
            steps += statement.has(0, "ALTER", "CREATE") ? 0 : 1;
        }
        for (Statement table : objects.tableDefinitions()) {
            new StatementWalk(this, table, List.of()).walkDefinition(rows);
            steps += table.tokens().stream().anyMatch(token -> token.is("CHECK") || token.is("GENERATED")) ? 1 : 0;
        }
        List<Expansion> left = new ArrayList<>(objects.expansions());
        for (int i = 0; i < left.size(); i++) {
            // A view counts once something is seen to read it.
            if (!left.get(i).isView() || relations.contains(left.get(i).name())) {
                new StatementWalk(this, left.remove(i).definition(), List.of()).walk(rows, false);
                steps++;
                i = -1;
            }
        }
        followAliases();
        return this;
    }

    /** A column that names another is given a copy of its expression, which can double at each step. */
    private void followAliases() {
        double copies = 1;
        boolean any = false;
        List<Selected> aliased =
                selected.stream().filter(item -> !item.alias().isEmpty()).toList();
        Set<String> aliases = new HashSet<>();
        aliased.forEach(item -> aliases.add(item.alias()));
        for (Selected item : selected) {
            List<String> others = item.mentions().stream()
                    .filter(name -> aliases.contains(name) && !name.equals(item.alias()))
                    .toList();
            any |= !others.isEmpty();
            if (!others.isEmpty()
                    && aliased.stream()
                            .anyMatch(other ->
                                    !other.equals(item) && other.mentions().contains(item.alias()))) {
                steps++;
                copies *= others.size();
            }
        }
        steps += any ? 1 : 0;
        terms *= copies * pushedCopies * widestItem;
        bytes *= copies;
        builds("planning it", Math.max(0, terms - writtenTerms) * BYTES_OF_A_PLANNED_TERM, 1, false);
    }

    FunctionSizes functions() {
        return functions;
    }

    boolean isMacro(String name) {
        return objects.isMacro(name);
    }

    int times() {
        return given.times();
    }

    boolean readsRows() {
        return before != null && (before.sources > 0 || before.endless);
    }

    double rowsAtOnce(boolean outermost) {
        return Math.min(Math.min(given.vector(), outermost ? given.changed() : ANY), Math.max(1, allRows()));
    }

    /** Of all sources, joined without a condition. */
    private double allRows() {
        if (before == null || before.endless || (before.sources > 2 && before.steps > 0)) {
            return ANY;
        }
        double most = Math.max(before.listedRows, given.data().rows() + given.times());
        return Math.min(ANY, Math.pow(Math.max(2, most), Math.max(1, before.sources)));
    }

    void source() {
        sources++;
    }

    void reads(String name) {
        read.add(name);
        relations.add(name);
    }

    void relation(String name) {
        relations.add(name);
    }

    void listsRows(double rows) {
        listedRows = Math.max(listedRows, rows);
    }

    void endless() {
        endless = true;
    }

    void recurses() {
        endless = true;
        steps += MAX_STEPS;
    }

    /** One more step by which a name can stand for what was built. */
    void chains() {
        steps++;
        pushedCopies *= widestItem;
        widestItem = 1;
    }

    void names(ValueSize value, double row) {
        named = Math.max(named, value.bytes());
        namedRow = Math.max(namedRow, Math.max(row, value.bytes()));
    }

    /** Only the table's own expressions see what a SET assigns. */
    void assigns(ValueSize value, double row) {
        assigned = Math.max(assigned, value.bytes());
        if (!objects.tableDefinitions().isEmpty()) {
            names(value, row);
        }
    }

    /** A filter that is moved into a subquery gets a copy of the expression for each name. */
    void selects(String alias, List<String> mentions, double leaves, boolean inner) {
        selected.add(new Selected(alias, mentions));
        if (inner) {
            widestItem = Math.max(widestItem, leaves);
        }
    }

    double nameLeaves() {
        return nameLeaves;
    }

    private boolean isChained() {
        return before != null && before.steps > 0;
    }

    ValueSize name(String name, boolean qualifies) {
        Double stored = given.data().columns().get(name);
        boolean relation = objects.isRelation(name) || (before != null && before.relations.contains(name));
        if (relation && stored == null) {
            return qualifies ? ValueSize.NOTHING : wholeRow();
        }
        nameLeaves++;
        columns.add(name);
        double size = stored == null ? SMALL : stored;
        size = given.data().texts().contains(name) ? Math.max(size, given.written()) : size;
        return ValueSize.of(before != null && isChained() ? Math.max(size, before.named) : size, true);
    }

    ValueSize wholeRow() {
        columns.add("*");
        double stored = given.data().row() + given.written();
        return ValueSize.of(
                Math.max(SMALL, before != null && isChained() ? Math.max(stored, before.namedRow) : stored), true);
    }

    /** The elements of one constant list are together no larger than it, unless a join repeats them. */
    ValueSize elementOf(ValueSize list) {
        endless = true;
        boolean once = !list.varies() && before != null && before.sources <= 1;
        spread |= once;
        return ValueSize.of(once ? list.bytes() / given.vector() + SMALL : list.bytes(), true);
    }

    /** The average of values that take so much together. */
    ValueSize shareOf(double all, double rows) {
        spread = true;
        return ValueSize.of(all / rows, true);
    }

    /** How much larger than its estimate one value may be, where that is an average. */
    double spread() {
        return spread || (before != null && before.spread) ? given.vector() : 1;
    }

    /** Returns the size of all rows' values together. */
    double gathers(String what, double each) {
        double all = Math.min(ANY, allRows() * (each + BuiltSizes.ELEMENT));
        builds(what, all, COPIES_WHILE_GATHERING, false);
        return all;
    }

    void builds(String what, double each, double rows) {
        builds(what, each, rows, !what.equals("||"));
    }

    private void builds(String what, double each, double rows, boolean oneValue) {
        double all = Math.min(ANY, each * rows);
        bytes += all;
        largest = oneValue ? Math.max(largest, each) : largest;
        if (all > costliest && costliest < ANY) {
            costliest = all;
            culprit = what;
        }
    }

    Mark mark(int newTerms) {
        Mark mark = new Mark(bytes, terms);
        terms += newTerms;
        writtenTerms += newTerms;
        return mark;
    }

    /** All that came since the mark is planned and worked out so many times. */
    void copies(Mark since, int times) {
        bytes = Math.min(ANY, bytes + (bytes - since.bytes()) * (times - 1));
        terms = Math.min(ANY, terms + (terms - since.terms()) * (times - 1));
    }

    void unknown(String what) {
        unknown = unknown == null ? what : unknown;
    }

    /** What has no known bound; null if all has. */
    @Nullable
    String unknown() {
        return unknown;
    }

    double bytes() {
        return bytes;
    }

    double largestValue() {
        return largest;
    }

    /** The largest value that it may leave in a table. */
    double largestWritten() {
        return Math.max(named, assigned);
    }

    String culprit() {
        return culprit;
    }

    Set<String> tablesRead() {
        return read;
    }

    Set<String> columnsRead() {
        return columns;
    }
}
