package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Mark;
import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** Sizes what a query takes its rows from. */
final class SourceWalk {
    private static final Pattern CATALOG = Pattern.compile("(duckdb|pragma)_.*|pg_timezone_names|icu_calendar_names");
    private static final SizedRelation OF_THE_CATALOG = new SizedRelation(100_000, List.of(), ValueSize.of(1000, true));
    private static final String[] NO_ALIASES = {
        "LEFT", "RIGHT", "FULL", "INNER", "CROSS", "NATURAL", "ASOF", "POSITIONAL", "SEMI", "ANTI", "TABLESAMPLE"
    };

    private final MemoryEstimate estimate;
    private final StatementTokens tokens;
    private final QueryWalk queries;
    private final ExpressionWalk expressions;

    SourceWalk(MemoryEstimate estimate, StatementTokens tokens, QueryWalk queries, ExpressionWalk expressions) {
        this.estimate = estimate;
        this.tokens = tokens;
        this.queries = queries;
        this.expressions = expressions;
    }

    /** One item of a FROM. */
    void add(int from, int to, NameScope names) {
        int i = from + (tokens.has(from, "LATERAL", "ONLY") ? 1 : 0);
        String alias = tokens.has(i + 1, ":") ? tokens.word(i) : "";
        i += alias.isEmpty() ? 0 : 2;
        SizedRelation relation;
        if (tokens.has(i, "(") && !tokens.isQuery(i) && tokens.find(i + 1, tokens.last(i), "JOIN") < tokens.last(i)) {
            joined(i, names);
            relation = Objects.requireNonNullElse(names.star(null, names.joinedRows()), SizedRelation.EMPTY)
                    .withRows(1);
        } else if (tokens.has(i, "(")) {
            relation =
                    queries.subquery(i, new RowContext(names, RowContext.times(names.joinedRows(), names.repeats())));
        } else {
            int first = i;
            i = tokens.lastOfName(i);
            String name = tokens.word(i);
            alias = alias.isEmpty() ? name : alias;
            SizedRelation common = first == i ? names.commonTable(name) : null;
            if (tokens.has(i + 1, "(")) {
                relation = function(name, ++i, names);
            } else {
                relation = common != null ? common : stored(name);
            }
        }
        for (i = tokens.next(i); i < to && !tokens.has(i, NO_ALIASES); i = tokens.next(i)) {
            if (tokens.has(i, "PIVOT", "UNPIVOT")) {
                int open = tokens.find(i, to, "(");
                NameScope own = names.inner();
                own.add(alias, relation);
                relation = reshaped(tokens.has(i, "PIVOT"), open + 1, tokens.last(open), own);
                i = open;
            } else if (tokens.has(i, "WITH")) {
                List<Attribute> columns = new ArrayList<>(relation.columns());
                columns.add(new Attribute(tokens.word(++i), ValueSize.ofNumber(relation.rows(), true)));
                relation = new SizedRelation(relation.rows(), columns, relation.others());
            } else if (tokens.has(i, "(")) {
                relation.columns().forEach(estimate::reads);
                relation = relation.renamed(tokens.namesIn(i));
            } else if (!tokens.has(i, "AS")) {
                alias = tokens.word(i);
            }
        }
        names.add(alias, relation);
    }

    /** Sources in brackets keep their names. */
    private void joined(int open, NameScope names) {
        int end = tokens.last(open);
        for (int start = open + 1; start < end; ) {
            int first = start;
            int join = tokens.find(start, end, "JOIN");
            int on = tokens.find(start, join, "ON", "USING");
            estimate.step(
                    () -> {
                        add(first, on, names);
                        return expressions.all(on + 1, join, new RowContext(names, names.joinedRows()));
                    },
                    List.of());
            start = join + 1;
        }
    }

    /** All tables and views of that name, in whichever schema. */
    SizedRelation stored(String name) {
        List<SizedRelation> found = new ArrayList<>();
        SizedRelation table = estimate.table(name);
        if (table != null) {
            List<Attribute> columns = new ArrayList<>(table.columns());
            for (StatementTokens definition : estimate.objects().definitionsOf(name)) {
                NameScope names = new NameScope(null, 1);
                names.add(name, table);
                columns.addAll(new StatementWalk(estimate, definition).generated(new RowContext(names, table.rows())));
            }
            boolean ordered = columns.size() == table.columns().size();
            found.add(new SizedRelation(table.rows(), columns, ordered ? table.others() : ValueSize.NOTHING));
        }
        for (StatementTokens view : estimate.objects().viewsOf(name)) {
            int as = view.find(0, view.end(), "AS");
            int open = view.find(0, as, "(");
            found.add(new QueryWalk(estimate, view)
                    .query(as + 1, view.end(), new NameScope(null, 1))
                    .renamed(open < as ? view.namesIn(open) : List.of()));
        }
        return found.stream().reduce((one, other) -> one.union(other, true)).orElse(OF_THE_CATALOG);
    }

    /** DuckDB works its arguments out once for each row of the sources that they name. */
    private SizedRelation function(String name, int open, NameScope names) {
        double used =
                names.rowsUsedBy(() -> estimate.aside(() -> expressions.arguments(open, new RowContext(names, 1))));
        RowContext at = new RowContext(names, RowContext.times(used, names.repeats()));
        List<ValueSize> given = expressions.arguments(open, at);
        ValueSize first = given.isEmpty() ? ValueSize.NOTHING : given.get(0);
        if (!estimate.objects().macrosOf(name).isEmpty()) {
            ValueSize any = expressions.calls().macro(name, given, at).opaque();
            return new SizedRelation(ANY, List.of(new Attribute("", any)), any);
        }
        return switch (name) {
            case "range", "generate_series" -> {
                double most = ValueSize.oneOf(given).number();
                double rows = expressions.calls().seriesLength(name, open, given);
                yield new SizedRelation(rows, List.of(new Attribute(name, ValueSize.ofNumber(most, true))), null);
            }
            case "unnest" -> {
                List<Attribute> columns = new ArrayList<>();
                double rows = 1;
                boolean deep = tokens.find(open + 1, tokens.last(open), "recursive", "max_depth") < tokens.last(open);
                for (ValueSize list : deep ? List.of(first) : given) {
                    columns.add(new Attribute(name, list.unnested(at.rows())));
                    rows = Math.max(rows, deep ? Math.max(list.count(), list.elements()) : list.count());
                }
                yield new SizedRelation(rows, columns, deep ? first.unnested(at.rows()) : null);
            }
            case "json_each", "json_tree" ->
                members(
                        given.size() > 1 ? BuiltSizes.extracted(first, given.get(1)) : first,
                        name.equals("json_tree"),
                        first,
                        at);
            case "repeat", "repeat_row" ->
                new SizedRelation(
                        ANY,
                        List.of(new Attribute("", first)),
                        ValueSize.oneOf(given).opaque());
            default -> {
                if (!CATALOG.matcher(name).matches()) {
                    estimate.unknown(name + "()");
                }
                yield OF_THE_CATALOG;
            }
        };
    }

    private static SizedRelation members(ValueSize value, boolean deep, ValueSize document, RowContext at) {
        ValueParts parts = value.parts();
        double all = value.cost(at.rows()) * (deep ? BuiltSizes.depth(value) : 1);
        ValueSize member = deep ? value.opaque().sharing(all) : value.unnested(at.rows());
        ValueSize key = ValueSize.of(SMALL + (parts == null || deep ? value.longest() : parts.longestKey()), true)
                .sharing(all);
        ValueSize small = ValueSize.of(SMALL, true);
        return new SizedRelation(
                deep ? value.longest() : value.count(),
                List.of(
                        new Attribute("key", key),
                        new Attribute("value", member),
                        new Attribute("type", small),
                        new Attribute("atom", member),
                        new Attribute("id", small),
                        new Attribute("parent", small),
                        new Attribute("fullkey", key),
                        new Attribute("path", key)),
                ValueSize.of(document.longest(), true).with(ValueParts.ofStruct(Map.of("json", document))));
    }

    /** A PIVOT or an UNPIVOT that is a query by itself. */
    SizedRelation pivot(int from, int to, NameScope names) {
        int on = tokens.find(from, to, "ON", "USING", "GROUP");
        add(from + 1, on, names);
        return reshaped(tokens.has(from, "PIVOT", "PIVOT_WIDER"), on, to, names);
    }

    private SizedRelation reshaped(boolean widens, int from, int to, NameScope names) {
        double width = 1;
        boolean listed = !tokens.has(from, "ON") && tokens.find(from, to, "FOR") == to;
        for (int i = tokens.find(from, to, "IN"); widens && i < to; i = tokens.find(i + 1, to, "IN")) {
            listed = tokens.has(i + 1, "(") && !tokens.isQuery(i + 1);
            width = RowContext.times(width, tokens.itemsIn(i + 1).size());
        }
        if (widens && !listed) {
            estimate.unknown("a PIVOT that does not list its values");
        }
        RowContext at = new RowContext(names, RowContext.times(names.joinedRows(), names.repeats()));
        SizedRelation source = Objects.requireNonNullElse(names.star(null, at.joined()), SizedRelation.EMPTY);
        source.columns().forEach(estimate::uses);
        Mark before = estimate.mark();
        ValueSize any = source.widest();
        for (int start = from; start < to; ) {
            int end = tokens.find(start, to, "ON", "USING", "GROUP", "INTO", "FOR", "ORDER", "LIMIT");
            any = any.or(ValueSize.oneOf(expressions.all(start, end, at)));
            start = end + 1;
        }
        estimate.repeats(before, width);
        ValueSize value = any.or(ValueSize.of(SMALL, true))
                .repeated(widens ? 1 : source.columns().size());
        double rows = source.rows() * (widens ? 1 : source.columns().size() + to - from);
        return new SizedRelation(
                rows,
                List.of(new Attribute("", value.grown(width + source.columns().size(), 0))),
                value.opaque());
    }
}
