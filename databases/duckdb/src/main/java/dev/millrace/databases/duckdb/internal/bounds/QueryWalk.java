package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;

import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import dev.millrace.sql.internal.syntax.Statement.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Sizes the levels of a query, and those of an UPDATE, a DELETE or a MERGE, whose result is what it assigns. */
final class QueryWalk {
    /** More rows than this are not worth counting. */
    private static final int MAX_COUNTED = 20_000_000;

    private static final int STEPS_OF_A_RECURSION = 64;
    private static final Set<String> CLAUSES = Set.of(
            "select",
            "where",
            "order",
            "having",
            "qualify",
            "limit",
            "offset",
            "window",
            "returning",
            "when",
            "then",
            "join",
            "using");
    private static final Set<String> OF_SOURCES = Set.of("from", "join", "on", "using", "target");

    private record Clause(String word, int from, int to) {}

    private final MemoryEstimate estimate;
    private final StatementTokens tokens;
    private final ExpressionWalk expressions;
    private final SourceWalk sources;
    private final SelectListWalk selectLists;

    QueryWalk(MemoryEstimate estimate, StatementTokens tokens) {
        this.estimate = estimate;
        this.tokens = tokens;
        this.expressions = new ExpressionWalk(estimate, tokens, this);
        this.sources = new SourceWalk(estimate, tokens, this, expressions);
        this.selectLists = new SelectListWalk(estimate, tokens, expressions);
    }

    ExpressionWalk expressions() {
        return expressions;
    }

    SizedRelation stored(String table) {
        return sources.stored(table);
    }

    /** A question for the number of rows that a query has. */
    static String counting(String query) {
        return "SELECT CASE WHEN count(*) < " + MAX_COUNTED + " THEN count(*) ELSE 1e18 END FROM (SELECT 1 FROM ("
                + query + ") LIMIT " + MAX_COUNTED + ")";
    }

    /** One that uses a name from outside is worked out for each row there. */
    SizedRelation subquery(int open, RowContext at) {
        NameScope once = new NameScope(at.names(), 1);
        SizedRelation result = query(open + 1, tokens.last(open), once);
        return once.looksOutward() && at.joined() > 1
                ? query(open + 1, tokens.last(open), new NameScope(at.names(), at.joined()))
                : result;
    }

    SizedRelation query(int from, int to, NameScope outer) {
        return estimate.step(() -> branches(from, to, outer.inner()), SizedRelation.EMPTY);
    }

    private SizedRelation branches(int from, int to, NameScope names) {
        int start = with(from, to, names);
        int end = tokens.find(start, to, "UNION", "EXCEPT", "INTERSECT");
        SizedRelation result = branch(start, end, names);
        while (end < to) {
            start = end + (tokens.has(end + 1, "ALL", "DISTINCT") ? 2 : 1);
            boolean byName = tokens.has(start, "BY");
            end = tokens.find(start, to, "UNION", "EXCEPT", "INTERSECT");
            result = result.union(branch(start + (byName ? 2 : 0), end, names), byName);
        }
        return result;
    }

    /** Takes in a WITH, if one is here, and returns where what it is for begins. */
    int with(int from, int to, NameScope names) {
        if (!tokens.has(from, "WITH")) {
            return from;
        }
        boolean recursive = tokens.has(from + 1, "RECURSIVE");
        int end = from + (recursive ? 1 : 0);
        do {
            int name = end + 1;
            int open = tokens.find(tokens.find(name, to, "AS"), to, "(");
            List<String> columns = tokens.has(name + 1, "(") ? tokens.namesIn(name + 1) : List.of();
            Supplier<SizedRelation> body = () ->
                    query(open + 1, Math.min(to, tokens.last(open)), names).renamed(columns);
            if (recursive && tokens.mentions(open, tokens.last(open), Set.of(tokens.word(name)))) {
                recurse(tokens.word(name), body, names);
            } else {
                names.define(tokens.word(name), body.get());
            }
            end = tokens.next(open);
        } while (end < to && tokens.has(end, ","));
        int last = Math.min(end, to);
        names.beginsWith(() -> tokens.text(from, last));
        return last;
    }

    private void recurse(String name, Supplier<SizedRelation> body, NameScope names) {
        estimate.guesses();
        SizedRelation known = SizedRelation.EMPTY;
        for (int step = 0; step < STEPS_OF_A_RECURSION; step++) {
            names.define(name, known);
            List<Attribute> columns = estimate.aside(body).columns().stream()
                    .map(column -> new Attribute(
                            column.name(), ValueSize.of(column.size().longest(), true)))
                    .toList();
            if (columns.equals(known.columns())) {
                break;
            }
            known = new SizedRelation(ANY, columns, null);
        }
        names.define(
                name,
                new SizedRelation(ANY, body.get().columns(), null).mapped(size -> ValueSize.of(size.longest(), true)));
    }

    private SizedRelation branch(int from, int to, NameScope outer) {
        if (tokens.has(from, "(")) {
            SizedRelation inner = query(from + 1, tokens.last(from), outer);
            NameScope names = outer.inner();
            names.add("", inner);
            expressions.all(tokens.next(from), to, new RowContext(names, inner.rows()));
            return inner;
        } else if (tokens.has(from, "PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER")) {
            return sources.pivot(from, to, outer.inner());
        } else if (tokens.has(from, "SUMMARIZE", "DESCRIBE", "SHOW", "INSERT")) {
            estimate.unknown(tokens.word(from).toUpperCase(Locale.ROOT) + " within a statement");
            return SizedRelation.EMPTY;
        }
        return level(from, to, outer.inner());
    }

    private SizedRelation level(int from, int to, NameScope names) {
        List<Clause> clauses = clauses(from, to);
        List<Span> conditions = new ArrayList<>();
        for (Clause clause : clauses) {
            if (OF_SOURCES.contains(clause.word())) {
                int start = clause.from();
                if (clause.word().equals("on") || clause.word().equals("using")) {
                    start = tokens.find(start, clause.to(), ",") + 1;
                    conditions.add(new Span(clause.from(), start - 1));
                }
                tokens.items(start, clause.to()).forEach(item -> sources.add(item.from(), item.to(), names));
            }
        }
        double joined = RowContext.times(names.joinedRows(), names.repeats());
        double counted = joined > 1 && names.repeats() == 1
                ? estimate.answer(() -> counting(names.underItsWith(filtered(from, clauses))))
                : ANY;
        double sets = clauses.stream()
                .filter(clause -> clause.word().equals("group"))
                .mapToDouble(this::groupingSets)
                .max()
                .orElse(0);
        double rows = Math.max(1, counted < ANY ? counted : joined);
        RowContext input = new RowContext(
                names, RowContext.times(joined, Math.max(1, sets)), RowContext.times(rows, Math.max(1, sets)), 1, null);
        boolean oneGroup = sets == 0
                && clauses.stream()
                        .anyMatch(clause ->
                                clause.word().equals("select") && selectLists.aggregates(clause.from(), clause.to()));
        RowContext output = oneGroup ? new RowContext(names, joined, names.repeats(), 1, input) : input;
        SizedRelation result = result(from, clauses, output);
        RowContext unfiltered = new RowContext(names, joined);
        conditions.forEach(condition -> expressions.all(condition.from(), condition.to(), unfiltered));
        for (Clause clause : clauses) {
            switch (clause.word()) {
                case "where", "when" -> expressions.all(clause.from(), clause.to(), unfiltered);
                case "group", "window" -> expressions.all(clause.from(), clause.to(), input);
                case "order", "having", "qualify", "returning", "offset" ->
                    expressions.all(clause.from(), clause.to(), output);
                case "limit" -> {
                    ValueSize limit = expressions.expression(clause.from(), clause.to(), output);
                    boolean plain = clause.to() == clause.from() + 1 && tokens.isNumber(clause.from());
                    result = plain ? result.withRows(Math.min(result.rows(), limit.number())) : result;
                }
                default -> {}
            }
        }
        return result;
    }

    private SizedRelation result(int from, List<Clause> clauses, RowContext at) {
        List<Attribute> assigned = new ArrayList<>();
        for (Clause clause : clauses) {
            switch (clause.word()) {
                case "select" -> {
                    return selectLists.walk(clause.from(), clause.to(), at);
                }
                case "values" -> {
                    SizedRelation values = values(clause, at);
                    if (!tokens.has(from, "MERGE")) {
                        return values;
                    }
                    assigned.addAll(values.columns());
                }
                case "set" -> assigned.addAll(assignments(clause.from(), clause.to(), at));
                case "then" -> {
                    boolean listsValues = tokens.has(clause.to(), "SET", "VALUES") && !tokens.has(clause.to() + 1, "*");
                    if (tokens.has(clause.from(), "INSERT", "UPDATE") && !listsValues) {
                        assigned.addAll(selectLists.everything(at).columns());
                    }
                }
                default -> {}
            }
        }
        if (!tokens.has(from, "UPDATE", "MERGE", "DELETE")) {
            return selectLists.everything(at);
        }
        // Which column a MERGE's value goes to is not followed.
        return new SizedRelation(
                at.rows(),
                assigned,
                tokens.has(from, "MERGE")
                        ? ValueSize.oneOf(assigned.stream().map(Attribute::size).toList())
                                .opaque()
                        : null);
    }

    List<Attribute> assignments(int from, int to, RowContext at) {
        List<Attribute> assigned = new ArrayList<>();
        for (Span item : tokens.items(from, to)) {
            int equals = tokens.find(item.from(), item.to(), "=");
            ValueSize size = expressions.expression(equals + 1, item.to(), at);
            for (String name :
                    tokens.has(item.from(), "(") ? tokens.namesIn(item.from()) : List.of(tokens.word(equals - 1))) {
                assigned.add(new Attribute(name, tokens.has(item.from(), "(") ? size.opaque() : size));
            }
        }
        return assigned;
    }

    private SizedRelation values(Clause clause, RowContext at) {
        List<Span> tuples = tokens.items(clause.from(), clause.to());
        List<ValueSize> columns = new ArrayList<>();
        List<Double> totals = new ArrayList<>();
        for (Span tuple : tuples) {
            List<ValueSize> row = expressions.all(tuple.from() + 1, tokens.last(tuple.from()), at);
            for (int i = 0; i < row.size(); i++) {
                if (i == columns.size()) {
                    columns.add(ValueSize.NOTHING);
                    totals.add(0.0);
                }
                columns.set(i, columns.get(i).or(row.get(i)));
                totals.set(i, totals.get(i) + row.get(i).cost(at.rows()));
            }
        }
        List<Attribute> named = IntStream.range(0, columns.size())
                .mapToObj(i -> new Attribute(
                        "col" + i,
                        tuples.size() == 1 ? columns.get(i) : columns.get(i).sharing(totals.get(i))))
                .toList();
        return new SizedRelation(tuples.size(), named, null);
    }

    /** In how many groups one row can be. */
    private double groupingSets(Clause group) {
        double sets = 1;
        for (int i = group.from(); i < group.to(); i++) {
            if (tokens.has(i, "CUBE", "ROLLUP", "SETS") && tokens.has(i + 1, "(")) {
                int count = tokens.itemsIn(i + 1).size();
                sets = RowContext.times(sets, tokens.has(i, "CUBE") ? Math.pow(2, count) : count + 1);
            }
        }
        estimate.takes("planning its groups", (sets - 1) * estimate.given().vector() * ValueSize.SMALL);
        return sets;
    }

    /** A query for the rows that the level works on. */
    private String filtered(int from, List<Clause> clauses) {
        StringBuilder query = new StringBuilder("SELECT 1 FROM");
        boolean first = true;
        for (Clause clause : clauses) {
            if (OF_SOURCES.contains(clause.word()) || clause.word().equals("where")) {
                boolean bySource = tokens.has(from, "MERGE")
                        && clauses.stream()
                                .anyMatch(when -> when.word().equals("when") && tokens.has(when.from() + 3, "SOURCE"));
                String joint = !tokens.has(from, "MERGE") ? "," : bySource ? "FULL JOIN" : "RIGHT JOIN";
                query.append(first ? "" : clause.word().equals("from") ? joint : clause.word())
                        .append(tokens.text(clause.from(), clause.to()));
                first = false;
            }
        }
        return query.toString();
    }

    private List<Clause> clauses(int from, int to) {
        List<Clause> clauses = new ArrayList<>();
        String word = "";
        int start = from;
        for (int i = from; i < to; i = tokens.next(i)) {
            String opened = clauseAt(i, from, word);
            if (!opened.isEmpty()) {
                clauses.add(new Clause(word, start, i));
                word = opened;
                start = i + 1;
            }
        }
        clauses.add(new Clause(word, start, to));
        return clauses;
    }

    /** Empty unless one begins here. */
    private String clauseAt(int i, int first, String current) {
        String word = tokens.keyword(i);
        if ((i == first && tokens.has(i, "UPDATE", "TABLE"))
                || (i == first + 1 && tokens.has(first, "MERGE", "DELETE"))) {
            return "target";
        }
        boolean opens = switch (word) {
            case "from" -> !(tokens.has(i - 1, "DISTINCT") && tokens.has(i - 2, "IS", "NOT"));
            case "on" -> !tokens.has(i - 1, "DISTINCT");
            case "group" -> !tokens.has(i - 1, "WITHIN");
            case "set" -> current.equals("target") || current.equals("then");
            case "values" -> tokens.has(i + 1, "(") && (i == first || current.equals("then"));
            default -> CLAUSES.contains(word);
        };
        return !opens ? "" : word.equals("using") && current.equals("target") ? "from" : word;
    }
}
