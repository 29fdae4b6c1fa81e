package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;

import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The most memory that a statement's expressions can take at once, beside what DuckDB counts. */
final class MemoryEstimate {
    private static final int BYTES_OF_A_PLANNED_TERM = 1000;
    /** What is built from such a value is larger still, but is not to blame. */
    private static final double SURELY_THE_CAUSE = 1e12;

    private static final int MAX_DEPTH = 200;
    private static final int MAX_STEPS = 1_000_000;

    /** A list that grows is held twice, and then sorted. */
    private static final int COPIES_WHILE_GATHERING = 3;

    /**
     * What a statement runs on.
     *
     * @param times how often it is run at once, with values of at most the sizes of the arguments
     * @param vector the rows that all of DuckDB's threads take at once
     * @param tables by their names
     * @param answers what its {@link #questions} gave, or null if none is to be asked
     */
    record Given(
            List<ValueSize> arguments,
            int times,
            double vector,
            Map<String, SizedRelation> tables,
            @Nullable Map<String, Double> answers) {}

    record Mark(double bytes, double terms) {
        static final Mark NONE = new Mark(0, 0);
    }

    private final FunctionSizes functions;
    private final NamedObjects objects;
    private final Given given;
    private final Set<String> tablesRead = new HashSet<>();
    private final Set<String> columnsRead = new HashSet<>();
    private final Set<String> questions = new LinkedHashSet<>();
    private double bytes;
    private double terms;
    private double writtenTerms;
    private double largest;
    private double costliest;
    private double written;
    private int depth;
    private int steps;
    private int asides;
    private boolean rough;
    private String culprit = "the statement";
    private @Nullable String unknown;

    private MemoryEstimate(FunctionSizes functions, NamedObjects objects, Given given) {
        this.functions = functions;
        this.objects = objects;
        this.given = given;
    }

    static MemoryEstimate of(StatementTokens statement, FunctionSizes functions, NamedObjects objects, Given given) {
        MemoryEstimate estimate = new MemoryEstimate(functions, objects, given);
        new StatementWalk(estimate, statement).walk();
        estimate.takes("planning it", Math.max(0, estimate.terms - estimate.writtenTerms) * BYTES_OF_A_PLANNED_TERM);
        return estimate;
    }

    FunctionSizes functions() {
        return functions;
    }

    NamedObjects objects() {
        return objects;
    }

    Given given() {
        return given;
    }

    /** Does the work unless the statement has proved too deep or too long. */
    <T> T step(Supplier<T> work, T otherwise) {
        if (depth >= MAX_DEPTH || ++steps > MAX_STEPS) {
            unknown("so deeply nested a statement");
            return otherwise;
        }
        depth++;
        T result = work.get();
        depth--;
        return result;
    }

    /** For work that only finds out a size, and is done again to be counted. */
    <T> T aside(Supplier<T> work) {
        Mark before = mark();
        double writtenBefore = writtenTerms;
        asides++;
        T result = work.get();
        asides--;
        bytes = before.bytes();
        terms = before.terms();
        writtenTerms = writtenBefore;
        return result;
    }

    ValueSize builds(String what, ValueSize value, RowContext at) {
        largest = asides == 0 ? Math.max(largest, value.longest()) : largest;
        return copies(what, value, at);
    }

    /** As {@link #builds}, for a value that is no larger than those that it is made of. */
    ValueSize copies(String what, ValueSize value, RowContext at) {
        holds(what, value, value.varies() ? at.rows() : 1);
        return value;
    }

    void holds(String what, ValueSize value, double rows) {
        takes(what, value.cost(Math.min(given.vector(), rows)) * given.times());
    }

    void gathers(String what, double all) {
        rough = true;
        takes(what, all * COPIES_WHILE_GATHERING);
    }

    void takes(String what, double more) {
        double all = Math.min(ANY, more);
        bytes += all;
        if (all > costliest && costliest < SURELY_THE_CAUSE && asides == 0) {
            costliest = all;
            culprit = what;
        }
    }

    void term() {
        terms++;
        writtenTerms++;
    }

    Mark mark() {
        return new Mark(bytes, terms);
    }

    Mark since(Mark before) {
        return new Mark(bytes - before.bytes(), terms - before.terms());
    }

    /** All that came since the mark is planned and worked out so many times. */
    void repeats(Mark before, double times) {
        adds(since(before), times - 1);
    }

    private void adds(Mark more, double times) {
        bytes = Math.min(ANY, bytes + more.bytes() * times);
        terms = Math.min(ANY, terms + more.terms() * times);
    }

    ValueSize uses(Attribute column) {
        adds(column.price(), 1);
        return reads(column);
    }

    ValueSize reads(Attribute column) {
        if (column.isStored()) {
            columnsRead.add(column.name());
            rough |= objects.hasText(column.name());
        }
        return column.size();
    }

    @Nullable
    SizedRelation table(String name) {
        tablesRead.add(name);
        return given.tables().get(name);
    }

    void writes(ValueSize value) {
        written = Math.max(written, value.longest());
    }

    /** What a query for one number gave, or else {@link ValueSize#ANY}. */
    double answer(Supplier<String> question) {
        Map<String, Double> answers = given.answers();
        if (answers == null) {
            return ANY;
        }
        String sql = question.get();
        questions.add(sql);
        return answers.getOrDefault(sql, ANY);
    }

    void guesses() {
        rough = true;
    }

    void unknown(String what) {
        unknown = unknown == null ? what : unknown;
    }

    /** What has no known bound; null if all has. */
    @Nullable
    String unknown() {
        return unknown;
    }

    /** Whether it may be far above the truth, since it rests on stored text, on groups or on a guess. */
    boolean isRough() {
        return rough || unknown != null;
    }

    double bytes() {
        return bytes;
    }

    double largestValue() {
        return largest;
    }

    /** The largest value that it may leave in a table. */
    double largestWritten() {
        return written;
    }

    String culprit() {
        return culprit;
    }

    Set<String> tablesRead() {
        return tablesRead;
    }

    Set<String> columnsRead() {
        return columnsRead;
    }

    /** The queries whose answers could lower it, with placeholders that are named by their index. */
    Set<String> questions() {
        return questions;
    }
}
