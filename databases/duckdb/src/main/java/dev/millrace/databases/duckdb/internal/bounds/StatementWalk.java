package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.NamedObjects.lower;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Goes once through a statement's tokens, and tells a {@link MemoryEstimate} what each expression builds. DuckDB shows its
 * parse only of queries, and parsing can itself take any amount of memory. So this knows brackets, clauses and operands, and
 * takes the larger size wherever it is in doubt.
 */
final class StatementWalk {
    private static final int MAX_DEPTH = 100;

    /** Up to so many values of an IN become as many comparisons. */
    private static final int COPIES_FOR_IN = 6;

    private static final int COPIES_FOR_A_MACRO = 4;
    private static final int GROWTH_OF_A_CAST_TO_A_LIST = 8;

    private static final Set<String> CLAUSES = Set.of(
            "select",
            "from",
            "join",
            "using",
            "where",
            "set",
            "values",
            "group",
            "order",
            "having",
            "qualify",
            "limit",
            "union",
            "except",
            "intersect",
            "on",
            "returning",
            "default",
            "check",
            "window");

    /** They bind more loosely than any operator that builds a value. */
    private static final Set<String> BETWEEN_TERMS = Set.of("and", "or", "when", "then", "else", "=");

    private static final String[] QUERY_STARTS = {"SELECT", "FROM", "WITH", "VALUES", "TABLE"};
    private static final String[] BEFORE_A_TABLE = {"INTO", "TABLE", "VIEW", "EXISTS", "REFERENCES", "INDEX"};

    /**
     * Where an expression stands.
     *
     * @param rows how many DuckDB works it out for at once
     * @param stores whether the items of a select list there are written to a table
     */
    private record Scope(double rows, boolean stores, int depth, boolean isOutermost) {
        Scope(double rows, boolean stores, int depth) {
            this(rows, stores, depth, depth == 0 && stores);
        }

        Scope inner() {
            return new Scope(rows, false, depth + 1, isOutermost);
        }
    }

    private final MemoryEstimate estimate;
    private final Statement statement;
    private final List<ValueSize> arguments;
    private final Map<Integer, Integer> closings = new HashMap<>();
    private final Map<Integer, Integer> placeholders = new HashMap<>();

    StatementWalk(MemoryEstimate estimate, Statement statement, List<ValueSize> arguments) {
        this.estimate = estimate;
        this.statement = statement;
        this.arguments = arguments;
        Deque<Integer> open = new ArrayDeque<>();
        for (int i = 0; i < statement.tokens().size(); i++) {
            if (token(i).kind() == Token.Kind.PLACEHOLDER) {
                placeholders.put(i, placeholders.size());
            } else if (has(i, "(", "[", "{") || isKeyword(i, "CASE")) {
                open.push(i);
            } else if (has(i, ")", "]", "}")) {
                while (!open.isEmpty() && has(open.peek(), "CASE")) {
                    open.pop();
                }
                if (!open.isEmpty()) {
                    closings.put(open.pop(), i);
                }
            } else if (isKeyword(i, "END") && !open.isEmpty() && has(open.peek(), "CASE")) {
                closings.put(open.pop(), i);
            }
        }
    }

    /** Returns how many rows its outermost level works on at once. */
    double walk(double rows, boolean stores) {
        int end = statement.tokens().size();
        boolean many = has(0, "ALTER") || (has(0, "CREATE") && stores) || readsRows(0, end);
        if (has(0, "ALTER") || (has(0, "CREATE") && statement.find(0, end, "INDEX") < end)) {
            estimate.source();
        } else if (has(0, "CREATE") && stores && statement.find(0, end, "AS") == end) {
            // Its defaults and checks will meet rows that no statement brings, such as those of an automatic table.
            estimate.endless();
        }
        double own = many ? estimate.rowsAtOnce(stores) : rows * tuples();
        query(0, end, new Scope(own, stores, 0));
        return own;
    }

    /** A table's own expressions are worked out for the rows of the statement that names it. */
    void walkDefinition(double rows) {
        query(0, statement.tokens().size(), new Scope(rows, false, 0));
    }

    private int tuples() {
        int end = statement.tokens().size();
        int tuples = 1;
        for (int i = statement.find(0, end, "VALUES"); i < end && !has(i, "ON", "RETURNING"); i = last(i) + 1) {
            tuples += has(i, ",") ? 1 : 0;
        }
        return tuples;
    }

    private boolean readsRows(int from, int to) {
        boolean selects = false;
        for (int i = from; i < to; i = last(i) + 1) {
            if (opensSources(i)) {
                return true;
            }
            selects |= has(i, "SELECT");
        }
        for (int i = from; selects && i < to; i++) {
            if (statement.isName(i) && lower(token(i)).equals("unnest")) {
                return true;
            }
        }
        return false;
    }

    private boolean opensSources(int i) {
        return (isKeyword(i, "FROM") && !(has(i - 1, "DISTINCT") && has(i - 2, "IS", "NOT")))
                || isKeyword(i, "JOIN")
                || (has(i, "UPDATE") && !has(i - 1, "DO", "THEN", ".") && !has(i + 1, "SET"))
                || (has(i, "MERGE") && has(i + 1, "INTO"))
                || (isKeyword(i, "TABLE") && i > 0 && !has(i - 1, "CREATE", "REPLACE", "ALTER", "DROP", "TRUNCATE"));
    }

    /** Returns the size of one row of it. */
    private ValueSize query(int from, int to, Scope scope) {
        String clause = "";
        boolean lists = false;
        double row = 0;
        double widest = 0;
        int start = from;
        for (int i = from; i <= to; i = i < to ? last(i) + 1 : to + 1) {
            String next = i < to ? clauseAt(i, clause) : "";
            if (i < to && next.isEmpty() && !has(i, ",")) {
                continue;
            }
            if (start < i) {
                ValueSize item = item(start, i, scope, clause);
                if (clause.equals("select") || clause.equals("set") || clause.equals("values")) {
                    row += item.bytes();
                    widest = Math.max(widest, clause.equals("values") ? item.bytes() : row);
                    lists = true;
                    if (clause.equals("set")) {
                        estimate.assigns(item, row);
                    } else {
                        estimate.names(item, clause.equals("values") ? item.bytes() : row);
                    }
                }
            }
            if (!next.isEmpty()) {
                clause = next;
                row = 0;
            }
            start = i + 1;
        }
        if (!lists && !has(from, "DELETE") && readsRows(from, to)) {
            widest = estimate.wholeRow().bytes();
            if (scope.stores()) {
                estimate.builds("the rows that are stored", widest, scope.rows());
            }
        }
        return ValueSize.of(widest, true);
    }

    /** Empty unless one begins here. */
    private String clauseAt(int i, String current) {
        if (opensSources(i)) {
            return "from";
        }
        String word = token(i).kind() == Token.Kind.WORD && !has(i - 1, ".") ? lower(token(i)) : "";
        if (!CLAUSES.contains(word) || word.equals("from") || (word.equals("set") && current.equals("select"))) {
            return "";
        }
        if (word.equals("on") && has(i - 1, "DISTINCT")) {
            return "";
        }
        // After the condition of a join, a comma goes on with the sources.
        return word.equals("on") && current.equals("from") && !has(i + 1, "CONFLICT")
                ? "condition"
                : word.equals("using") && !has(0, "ALTER", "CREATE") ? "from" : word;
    }

    private ValueSize item(int from, int to, Scope scope, String clause) {
        boolean source = clause.equals("from") || (clause.equals("condition") && has(from - 1, ","));
        if (source) {
            source(from, to, scope);
            return ValueSize.NOTHING;
        }
        if (clause.isEmpty() || clause.equals("union")) {
            header(from, to, scope);
            return ValueSize.NOTHING;
        }
        double leaves = estimate.nameLeaves();
        ValueSize size = expression(from, to, scope);
        if (clause.equals("select")) {
            estimate.selects(aliasOf(from, to), namesIn(from, to), estimate.nameLeaves() - leaves, scope.depth() > 0);
        }
        boolean listed = clause.equals("select") || clause.equals("set") || clause.equals("returning");
        boolean merged = clause.equals("values") && has(0, "MERGE");
        boolean converted = clause.equals("using") && has(0, "ALTER");
        if ((scope.stores() && (listed || merged || converted) && estimate.readsRows()) || clause.equals("default")) {
            estimate.builds(
                    clause.equals("default") ? "a column's default" : "the rows that are stored",
                    size.bytes(),
                    scope.rows());
        }
        return size;
    }

    /** What comes before the first clause: the target, its columns or their definitions, and common table expressions. */
    private void header(int from, int to, Scope scope) {
        for (int i = from; i < to; i = last(i) + 1) {
            refuseIfUnknown(i);
            if (has(i, "RECURSIVE")) {
                estimate.recurses();
            }
            if (has(i, "[")) {
                subscript(i, ValueSize.of(SMALL, true), scope);
            } else if (has(i, "(") && isQuery(i)) {
                subquery(i, new Scope(scope.rows(), scope.stores() && !has(0, "WITH"), scope.depth()), true);
            } else if (has(i, "(") && has(i - 1, "AS")) {
                estimate.chains();
                estimate.names(expression(i + 1, last(i), scope.inner()), 0);
            } else if (has(i, "(") && has(0, "CREATE", "ALTER") && deepens(scope)) {
                query(i + 1, last(i), scope.inner());
            } else if (has(i, "(") && (has(i + 1, "(") || has(i + 1, "INSERT", "UPDATE", "DELETE"))) {
                subquery(i, scope, true);
            } else if (statement.isName(i) && has(i + 1, "AS", "(") && !has(0, "CREATE", "ALTER")) {
                estimate.relation(lower(token(i)));
            }
            if (statement.isName(i) && has(i - 1, "AS")) {
                estimate.relation(lower(token(i)));
            }
        }
    }

    private void source(int from, int to, Scope scope) {
        estimate.source();
        for (int i = from; i < to; i = last(i) + 1) {
            refuseIfUnknown(i);
            if (has(i, "(") && (i == from || has(i - 1, "LATERAL"))) {
                if (isQuery(i)) {
                    subquery(i, scope.inner(), true);
                } else if (deepens(scope)) {
                    // Sources that are joined, or the columns of a USING.
                    source(i + 1, statement.find(i + 1, last(i), "JOIN"), scope.inner());
                    query(statement.find(i + 1, last(i), "JOIN"), last(i), scope.inner());
                }
            } else if (statement.isName(i) && has(i + 1, "(") && (i == from || has(i - 1, "LATERAL", "."))) {
                String name = lower(token(i));
                if (name.equals("range") || name.equals("generate_series")) {
                    estimate.listsRows(1
                            + list(i + 1, scope).stream()
                                    .mapToDouble(ValueSize::number)
                                    .sum());
                } else {
                    estimate.chains();
                    estimate.endless();
                    ValueSize rows = call(i, scope);
                    estimate.names(rows, rows.bytes());
                }
                i++;
            } else if (has(i, "(")) {
                // New names for its columns.
                estimate.chains();
                estimate.names(estimate.wholeRow(), 0);
            } else if (statement.isName(i) || token(i).kind() == Token.Kind.STRING) {
                estimate.reads(lower(token(i)));
            }
        }
    }

    private boolean isQuery(int open) {
        return has(open + 1, QUERY_STARTS) || has(open + 1, "PIVOT", "UNPIVOT", "SUMMARIZE", "DESCRIBE", "SHOW");
    }

    private ValueSize subquery(int open, Scope outer, boolean derived) {
        if (!deepens(outer)) {
            return ValueSize.NOTHING;
        }
        if (derived) {
            estimate.chains();
        }
        if (has(open + 1, "VALUES")) {
            estimate.listsRows(last(open) - open);
        }
        boolean many = readsRows(open + 1, last(open));
        double rows = many ? Math.max(outer.rows(), estimate.rowsAtOnce(false)) : outer.rows();
        return query(open + 1, last(open), new Scope(rows, outer.stores(), outer.depth() + 1));
    }

    private boolean deepens(Scope scope) {
        if (scope.depth() >= MAX_DEPTH) {
            estimate.unknown("brackets nested more than " + MAX_DEPTH + " deep");
        }
        return scope.depth() < MAX_DEPTH;
    }

    private void refuseIfUnknown(int i) {
        boolean multiplies = has(i, "PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER", "SUMMARIZE", "DESCRIBE", "SHOW")
                || (has(i, "CUBE", "ROLLUP", "SETS", "COLUMNS", "UNPACK") && has(i + 1, "("));
        if (multiplies && !has(i - 1, ".")) {
            estimate.unknown(token(i).text());
        }
    }

    private ValueSize expression(int from, int to, Scope scope) {
        List<ValueSize> terms = new ArrayList<>();
        int start = from;
        for (int i = from; i <= to; i = i < to ? last(i) + 1 : to + 1) {
            if (i == to || (isBare(i) && BETWEEN_TERMS.contains(lower(token(i))) && !has(i - 1, "."))) {
                // What a SET assigns to is not read.
                if (start < i && !(has(i, "=") && i == from + 1 && isAssigned(from))) {
                    terms.add(term(start, i, scope));
                }
                start = i + 1;
            }
        }
        return terms.stream().reduce(ValueSize::or).orElse(ValueSize.NOTHING);
    }

    private boolean isAssigned(int column) {
        return statement.isName(column) && has(column - 1, "SET", ",");
    }

    /** Operands, with the operators between them. */
    private ValueSize term(int from, int to, Scope scope) {
        MemoryEstimate.Mark before = estimate.mark(1);
        List<ValueSize> operands = new ArrayList<>();
        int joins = 0;
        int copies = 1;
        boolean computed = false;
        for (int i = from; i < to; i = last(i) + 1) {
            refuseIfUnknown(i);
            int latest = operands.size() - 1;
            if ((has(i, "|") && has(i + 1, "|")) || has(i, "+")) {
                joins++;
                i += has(i, "|") ? 1 : 0;
            } else if (has(i, "-") && has(i + 1, ">") && latest >= 0) {
                i += has(i + 2, ">") ? 3 : 2;
                boolean spelt = i < to && !statement.isName(i) && token(i).kind() != Token.Kind.SYMBOL;
                ValueSize path = spelt ? operand(i, scope) : ValueSize.of(SMALL, true);
                path = spelt || !isNumber(i) ? path : operand(i, scope);
                ValueSize document = joins > 0 ? ValueSize.sum(operands) : operands.get(latest);
                double bytes = BuiltSizes.extracted(
                        document, has(i + 1, "|") ? ValueSize.of(SMALL, true) : path, estimate.spread());
                operands.set(latest, built("->", bytes, document.varies() || path.varies(), scope));
                i -= spelt || isNumber(i) ? 0 : 1;
            } else if (((has(i, ":") && has(i + 1, ":")) || isKeyword(i, "AS")) && latest >= 0) {
                boolean casts = has(i, ":") || has(from - 2, "CAST", "TRY_CAST");
                i += has(i, ":") ? 2 : 1;
                if (casts && i < to) {
                    operands.set(latest, cast(operands.get(latest), i, scope));
                    i += has(i + 1, "(") ? 1 : 0;
                }
            } else if (has(i, "[")
                    && latest >= 0
                    && (statement.isName(i - 1) || has(i - 1, ")", "]"))
                    && !isReserved(i - 1)) {
                operands.set(latest, subscript(i, operands.get(latest), scope));
            } else if (has(i, "BETWEEN", "IN")) {
                copies = Math.max(copies, has(i, "IN") ? COPIES_FOR_IN : 2);
                computed = true;
            } else if (has(i, "*") && (i == from || has(i - 1, ".", "DISTINCT", "ALL", ")")) && !has(i - 2, "count")) {
                boolean all = !has(i - 1, ")") || i + 1 == to;
                operands.add(all ? estimate.wholeRow() : ValueSize.of(SMALL, false));
            } else if (token(i).kind() == Token.Kind.SYMBOL && !has(i, "(", "[", "{")) {
                computed |= !(has(i, "-") && i == from);
            } else if (isCall(i)) {
                operands.add(call(i, scope));
                i++;
            } else if (!isReserved(i) || has(i, "CASE")) {
                operands.add(operand(i, scope));
            } else {
                computed |= !has(i, "NULL", "DISTINCT");
            }
        }
        estimate.copies(before, copies);
        if (joins > 0) {
            ValueSize sum = ValueSize.sum(operands);
            estimate.builds("||", sum.bytes() * joins, sum.varies() ? scope.rows() : estimate.times());
            return sum;
        }
        if (operands.size() == 1 && !computed) {
            return operands.get(0);
        }
        ValueSize largest = operands.stream().reduce(ValueSize.NOTHING, ValueSize::or);
        return operands.isEmpty() && !computed
                ? largest
                : ValueSize.of(Math.max(SMALL, largest.bytes()), largest.varies());
    }

    private boolean isCall(int i) {
        return statement.isName(i) && has(i + 1, "(") && (!isReserved(i) || has(i, "ARRAY"));
    }

    private ValueSize cast(ValueSize value, int type, Scope scope) {
        String name = lower(token(type));
        if (FunctionSizes.FIXED_TYPE.matcher(name).matches()
                && !has(last(has(type + 1, "(") ? type + 1 : type) + 1, "[")) {
            return new ValueSize(SMALL, value.varies(), value.number(), null, true);
        }
        boolean text = has(type, "VARCHAR", "TEXT", "STRING", "JSON", "BLOB", "BYTEA") || has(type + 1, "[");
        if (has(type + 1, "(") && deepens(scope)) {
            header(type + 2, last(type + 1), scope.inner());
        }
        if (text && !value.varies()) {
            return value;
        }
        int fields = has(type + 1, "(") && !text ? last(type + 1) - type : 1;
        return built("a cast", value.bytes() * (text ? 1 : GROWTH_OF_A_CAST_TO_A_LIST * fields), value.varies(), scope);
    }

    /** After a type, a number there is the length of an array, for which DuckDB makes room in every row. */
    private ValueSize subscript(int open, ValueSize value, Scope scope) {
        double length = 1;
        for (int i = open; has(i, "[") && isNumber(i + 1) && has(i + 2, "]"); i += 3) {
            length *= operand(i + 1, scope).number();
        }
        estimate.builds("an array", length * Double.BYTES, scope.rows());
        if (has(open + 1, "]")) {
            return built("a cast", value.bytes() * GROWTH_OF_A_CAST_TO_A_LIST, value.varies(), scope);
        }
        boolean varies = ValueSize.sum(list(open, scope)).varies() || value.varies();
        return built("a subscript", value.bytes(), varies, scope);
    }

    private ValueSize operand(int i, Scope scope) {
        Token token = token(i);
        if (token.kind() == Token.Kind.PLACEHOLDER) {
            int index = placeholders.getOrDefault(i, 0);
            return index < arguments.size() ? arguments.get(index) : ValueSize.NOTHING;
        } else if (token.kind() == Token.Kind.STRING) {
            ValueSize literal = ValueSize.ofLiteral(token.text());
            // Strings that follow each other are one.
            boolean continued = i > 0 && token(i - 1).kind() == Token.Kind.STRING;
            return continued ? ValueSize.of(statement.text().length(), false) : literal;
        } else if (isNumber(i)) {
            return has(i - 1, "#")
                    ? estimate.wholeRow()
                    : new ValueSize(
                            SMALL, false, ValueSize.ofLiteral(token.text()).number(), null, true);
        } else if (has(i, "(") && isQuery(i)) {
            ValueSize row = subquery(i, scope.inner(), false);
            return has(i - 1, "EXISTS", "IN") ? ValueSize.of(SMALL, true) : row;
        } else if (has(i, "CASE")) {
            return choice(i, scope);
        } else if (has(i, "(")) {
            List<ValueSize> items = list(i, scope);
            return items.size() == 1 ? items.get(0) : ValueSize.sum(items);
        } else if (has(i, "[", "{")) {
            if (statement.find(i + 1, last(i), "FOR") < last(i)) {
                estimate.unknown("a list comprehension");
            }
            List<ValueSize> items = list(i, scope);
            ValueSize sum = ValueSize.sum(items);
            // As text, each level escapes the one within it.
            return built("a list", 2 * sum.bytes() + BuiltSizes.ELEMENT * items.size(), sum.varies(), scope);
        }
        return estimate.name(lower(token), has(i + 1, "."));
    }

    /** With an operand, DuckDB's parser copies that for each branch. */
    private ValueSize choice(int open, Scope scope) {
        if (!closings.containsKey(open) || !deepens(scope)) {
            return ValueSize.NOTHING;
        }
        int branches = 0;
        int first = last(open);
        for (int i = open + 1; i < last(open); i = last(i) + 1) {
            if (has(i, "WHEN")) {
                first = Math.min(first, i);
                branches++;
            }
        }
        MemoryEstimate.Mark before = estimate.mark(0);
        ValueSize tested = expression(open + 1, first, scope.inner());
        estimate.copies(before, Math.max(1, branches));
        ValueSize size = expression(first, last(open), scope.inner());
        return new ValueSize(size.bytes(), size.varies() || tested.varies(), size.number(), null, size.plainPath());
    }

    private List<ValueSize> list(int open, Scope scope) {
        List<ValueSize> items = new ArrayList<>();
        if (!deepens(scope)) {
            return items;
        }
        if (has(open, "(") && (isQuery(open) || hasSetOperation(open))) {
            return List.of(subquery(open, scope.inner(), false));
        }
        int start = open + 1;
        for (int i = start; i <= last(open); i = i < last(open) ? last(i) + 1 : i + 1) {
            if (i == last(open) || has(i, ",")) {
                if (start < i) {
                    items.add(expression(start, i, scope.inner()));
                }
                start = i + 1;
            }
        }
        return items;
    }

    private boolean hasSetOperation(int open) {
        return has(open + 1, "(") && has(last(open + 1) + 1, "UNION", "EXCEPT", "INTERSECT");
    }

    private ValueSize call(int at, Scope scope) {
        String name = lower(token(at));
        FunctionSizes.Kind kind = estimate.functions().kindOf(name);
        if (name.equals("count") && has(at + 2, "*") && has(at + 3, ")")) {
            return ValueSize.of(SMALL, true);
        }
        if (has(at - 1, BEFORE_A_TABLE)
                || (has(0, "CREATE") && has(at - 1, "ON") && (has(1, "INDEX") || has(2, "INDEX")))) {
            kind = null;
        }
        MemoryEstimate.Mark before = estimate.mark(0);
        List<ValueSize> given = list(at + 1, scope);
        boolean macro = estimate.isMacro(name);
        estimate.copies(before, macro || FunctionSizes.repeatsItsArguments(name) ? COPIES_FOR_A_MACRO : 1);
        ValueSize sum = ValueSize.sum(given);
        ValueSize largest = given.stream().reduce(ValueSize::or).orElse(ValueSize.NOTHING);
        if (macro) {
            estimate.chains();
            estimate.names(largest, 0);
            return estimate.wholeRow();
        } else if (kind == null) {
            return largest;
        }
        // After a dot, what stands before it is the first argument.
        if (has(at - 1, ".") && !(has(at - 2, "main") && !has(at - 3, ".")) && kind != FunctionSizes.Kind.SMALL) {
            kind = FunctionSizes.Kind.UNKNOWN;
        }
        if (kind == FunctionSizes.Kind.CHOICE && keepsSeveral(name, given.size())) {
            kind = FunctionSizes.Kind.GATHERING;
        }
        String call = name + "()";
        return switch (kind) {
            // It may be random, or an aggregate.
            case SMALL -> ValueSize.of(name.startsWith("sha") ? 2 * SMALL : SMALL, true);
            case CHOICE -> ValueSize.of(largest.bytes(), true);
            case COPY -> built(call, sum.bytes() * FunctionSizes.growth(name), sum.varies(), scope);
            case RANKING, GATHERING -> {
                double all = estimate.gathers(call, sum.bytes());
                boolean listed = kind == FunctionSizes.Kind.GATHERING;
                // The groups of the outermost query share the values, where each row of a window may have them all.
                boolean shared =
                        scope.isOutermost() && statement.tokens().stream().noneMatch(token -> token.is("OVER"));
                yield !listed
                        ? ValueSize.of(sum.bytes(), true)
                        : shared ? estimate.shareOf(all, scope.rows()) : ValueSize.of(all, true);
            }
            case BUILDER ->
                name.equals("unnest") || name.equals("json_each")
                        ? estimate.elementOf(sum)
                        : built(call, BuiltSizes.of(name, given, estimate.spread()), sum.varies(), scope);
            case UNKNOWN -> {
                estimate.unknown(call);
                yield ValueSize.of(ANY, true);
            }
        };
    }

    /** With a last argument n, these keep a list of n values. */
    private static boolean keepsSeveral(String name, int given) {
        return name.matches("min|max") ? given > 1 : name.matches("arg_?m.*|m.._by") && given > 2;
    }

    private ValueSize built(String what, double bytes, boolean varies, Scope scope) {
        estimate.builds(what, bytes, varies ? scope.rows() : estimate.times());
        return ValueSize.of(bytes, varies);
    }

    /** Empty if the item has none. */
    private String aliasOf(int from, int to) {
        if (to - from > 2 && has(from + 1, ":") && !has(from + 2, ":")) {
            return lower(token(from));
        }
        boolean named = to - from > 1
                && (statement.isName(to - 1) || has(to - 2, "AS"))
                && !isNumber(to - 1)
                && !isReserved(to - 1)
                && (token(to - 2).kind() != Token.Kind.SYMBOL || has(to - 2, ")", "]", "}"));
        return named ? lower(token(to - 1)) : "";
    }

    private List<String> namesIn(int from, int to) {
        List<String> names = new ArrayList<>();
        for (int i = from; i < to - (aliasOf(from, to).isEmpty() || has(from + 1, ":") ? 0 : 1); i++) {
            if (statement.isName(i)) {
                names.add(lower(token(i)));
            }
        }
        return names;
    }

    private Token token(int i) {
        return statement.tokens().get(i);
    }

    private boolean has(int i, String... any) {
        return statement.has(i, any);
    }

    private boolean isBare(int i) {
        return token(i).kind() == Token.Kind.WORD || token(i).kind() == Token.Kind.SYMBOL;
    }

    /** After a dot or an AS, any word is a name. */
    private boolean isKeyword(int i, String word) {
        return has(i, word) && !has(i - 1, ".") && (!has(i - 1, "AS") || has(i, "FROM", "TABLE"));
    }

    private boolean isReserved(int i) {
        return token(i).kind() == Token.Kind.WORD
                && !has(i - 1, ".")
                && estimate.functions().isReserved(lower(token(i)));
    }

    private boolean isNumber(int i) {
        return i < statement.tokens().size()
                && token(i).kind() == Token.Kind.WORD
                && Character.isDigit(token(i).text().charAt(0));
    }

    /** The last token of what begins here. A bracket that is never closed stands alone, and DuckDB refuses it. */
    private int last(int i) {
        return closings.getOrDefault(i, i);
    }
}
