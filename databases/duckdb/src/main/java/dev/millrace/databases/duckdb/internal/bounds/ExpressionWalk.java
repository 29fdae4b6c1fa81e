package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ELEMENT;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Mark;
import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.Token;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/** Sizes expressions: their operands, and the operators between them. */
final class ExpressionWalk {
    /** Up to so many values of an IN become as many comparisons. */
    private static final int COPIES_FOR_IN = 6;

    private static final Set<String> TESTS =
            Set.of("is", "isnull", "notnull", "not", "in", "between", "like", "ilike", "glob", "similar");
    private static final String[] RESERVED_OPERANDS = {"CASE", "CAST", "ARRAY", "NULL", "TRUE", "FALSE"};
    private static final String[] TEXT_TYPES = {"VARCHAR", "TEXT", "STRING", "CHAR", "JSON", "BLOB", "BYTEA"};

    /** An operand's size, and the index after it. */
    record Operand(ValueSize size, int end) {}

    private final MemoryEstimate estimate;
    private final StatementTokens tokens;
    private final QueryWalk queries;
    private final CallWalk calls;

    ExpressionWalk(MemoryEstimate estimate, StatementTokens tokens, QueryWalk queries) {
        this.estimate = estimate;
        this.tokens = tokens;
        this.queries = queries;
        this.calls = new CallWalk(estimate, tokens, this);
    }

    CallWalk calls() {
        return calls;
    }

    List<ValueSize> all(int from, int to, RowContext at) {
        return tokens.items(from, to).stream()
                .map(item -> expression(item.from(), item.to(), at))
                .toList();
    }

    List<ValueSize> arguments(int open, RowContext at) {
        if (tokens.has(open + 1, "SELECT", "FROM", "WITH")) {
            return List.of(queries.subquery(open, at).widest().repeated(at.joined()));
        }
        int order = tokens.find(open + 1, tokens.last(open), "ORDER");
        all(order + 2, tokens.last(open), at);
        return tokens.items(open + 1, order).stream()
                .map(item -> expression(item.from() + (isLabelled(item.from()) ? 3 : 0), item.to(), at))
                .toList();
    }

    /** The list that ARRAY makes of a subquery's rows. */
    ValueSize listed(int open, RowContext at) {
        SizedRelation rows = queries.subquery(open, at);
        RowContext each = new RowContext(new NameScope(null, 1), rows.rows());
        return calls.gathered("ARRAY", rows.widest(), rows.widest(), each).repeated(at.joined());
    }

    boolean isLabelled(int i) {
        return (tokens.has(i + 1, ":") && tokens.has(i + 2, "=")) || (tokens.has(i + 1, "=") && tokens.has(i + 2, ">"));
    }

    ValueSize expression(int from, int to, RowContext at) {
        return estimate.step(
                () -> {
                    List<ValueSize> terms = new ArrayList<>();
                    for (int start = from; start < to; ) {
                        int end = tokens.find(start, to, "AND", "OR");
                        terms.add(term(start, end, at));
                        start = end + 1;
                    }
                    return terms.size() > 1 ? ValueSize.ofNumber(1, true) : ValueSize.oneOf(terms);
                },
                ValueSize.NOTHING);
    }

    private ValueSize term(int from, int to, RowContext at) {
        Mark before = estimate.mark();
        estimate.term();
        List<ValueSize> operands = new ArrayList<>();
        // The operator before each operand, which is empty where words follow each other.
        List<String> operators = new ArrayList<>();
        String operator = "";
        boolean tests = false;
        for (int i = from; i < to; ) {
            int latest = operands.size() - 1;
            if (tokens.has(i, "-") && tokens.has(i + 1, ">") && latest >= 0) {
                boolean asText = tokens.has(i + 2, ">");
                Operand path = operand(i + (asText ? 3 : 2), to, at);
                i = path.end();
                // All that stands before an arrow is the document, and all after a single one may be the path.
                ValueSize document =
                        operators.get(latest).equals("||") ? ValueSize.sum(operands) : operands.get(latest);
                ValueSize size = BuiltSizes.extracted(
                        document, !asText && tokens.has(i, "|") ? ValueSize.of(SMALL, true) : path.size());
                operands.set(latest, estimate.builds("->", size, at));
            } else if (tokens.is(i, Token.Kind.SYMBOL) && !tokens.has(i, "(", "[", "{", "#")) {
                operator += tokens.word(i++);
            } else if (TESTS.contains(tokens.keyword(i)) && (latest >= 0 || tokens.has(i, "NOT"))) {
                if (tokens.has(i, "BETWEEN") || (tokens.has(i, "IN") && !tokens.isQuery(i + 1))) {
                    estimate.repeats(before, tokens.has(i, "IN") ? COPIES_FOR_IN : 2);
                }
                tests = true;
                i++;
            } else if (isReserved(i) && !tokens.has(i, RESERVED_OPERANDS)) {
                i += tokens.has(i, "AS", "COLLATE") && !tokens.has(i + 1, "(") ? 2 : 1;
            } else {
                Operand operand = operand(i, to, at);
                operands.add(operand.size());
                operators.add(operator);
                tests |= operator.matches("([<>!=]?=|<>?|>)-?");
                operator = "";
                i = operand.end();
            }
        }
        ValueSize size = combined(operands, operators, at);
        return tests ? ValueSize.ofNumber(1, size.varies()) : operator.isEmpty() ? size : size.opaque();
    }

    private ValueSize combined(List<ValueSize> operands, List<String> operators, RowContext at) {
        if (operands.isEmpty() || (operands.size() == 1 && operators.get(0).isEmpty())) {
            return ValueSize.oneOf(operands);
        }
        boolean addsLists = operators.contains("+") && operands.stream().noneMatch(ValueSize::isScalar);
        long joins = operators.stream()
                .filter(operator -> operator.startsWith("||") || (addsLists && operator.equals("+")))
                .count();
        if (joins > 0) {
            boolean onlyJoins = joins == operands.size() - 1 && !addsLists;
            ValueSize joined = onlyJoins ? BuiltSizes.joined(operands) : ValueSize.sum(operands);
            // Each step copies all that came before it.
            for (int count = 2; count <= operands.size(); count += Math.max(1, operands.size() / 100)) {
                estimate.copies("||", ValueSize.sum(operands.subList(0, count)), at);
            }
            return joined;
        }
        ValueSize any = ValueSize.oneOf(operands);
        if (operators.stream().anyMatch(operator -> operator.matches("[-+*/%^]+"))) {
            return ValueSize.ofNumber(arithmetic(operands, operators), any.varies());
        }
        return any.or(ValueSize.of(SMALL, false)).opaque();
    }

    /** The most that the result is, whatever its sign. */
    private static double arithmetic(List<ValueSize> operands, List<String> operators) {
        double sum = 0;
        double product = 0;
        for (int i = 0; i < operands.size(); i++) {
            double number = operands.get(i).number();
            switch (i == 0 && operators.get(0).isEmpty() ? "+" : operators.get(i)) {
                case "+", "-" -> {
                    sum += product;
                    product = number;
                }
                case "*", "*-" -> product = product >= ANY || number >= ANY ? ANY : product * number;
                case "%" -> product = Math.min(product, number);
                case "/", "//" ->
                    product = operands.get(i).text() != null && number > 0 && Math.max(product, number) < ANY
                            ? product / number
                            : ANY;
                default -> {
                    return ANY;
                }
            }
        }
        return sum + product;
    }

    /** With the casts, subscripts, fields and calls that follow it. */
    private Operand operand(int from, int to, RowContext at) {
        if (from >= to) {
            return new Operand(ValueSize.NOTHING, to);
        }
        Operand operand = primary(from, at);
        while (operand.end() < to) {
            int i = operand.end();
            ValueSize size = operand.size();
            if (tokens.has(i, ":") && tokens.has(i + 1, ":")) {
                operand = cast(size, i + 2, at);
            } else if (tokens.has(i, "[")) {
                operand = new Operand(subscript(i, size, at), tokens.next(i));
            } else if (tokens.has(i, ".") && tokens.has(i + 2, "(")) {
                operand = calls.call(i + 1, size, at);
            } else if (tokens.has(i, ".")) {
                operand = new Operand(tokens.has(i + 1, "*") ? size : size.part(tokens.word(i + 1)), i + 2);
            } else {
                break;
            }
        }
        return operand;
    }

    private Operand primary(int i, RowContext at) {
        if (tokens.is(i, Token.Kind.PLACEHOLDER)) {
            List<ValueSize> arguments = estimate.given().arguments();
            int index = tokens.placeholder(i);
            return new Operand(index < arguments.size() ? arguments.get(index) : ValueSize.NOTHING, i + 1);
        } else if (tokens.is(i, Token.Kind.STRING)) {
            return string(i);
        } else if (tokens.isNumber(i)) {
            return number(i);
        } else if (tokens.has(i, "CASE")) {
            return new Operand(choice(i, at), tokens.next(i));
        } else if (tokens.has(i, "CAST", "TRY_CAST") && tokens.has(i + 1, "(")) {
            int as = tokens.find(i + 2, tokens.last(i + 1), "AS");
            return new Operand(cast(expression(i + 2, as, at), as + 1, at).size(), tokens.next(i + 1));
        } else if (tokens.has(i, "(") && tokens.isQuery(i)) {
            return new Operand(queries.subquery(i, at).widest().repeated(at.joined()), tokens.next(i));
        } else if (tokens.has(i, "(")) {
            List<ValueSize> items = all(i + 1, tokens.last(i), at);
            return new Operand(items.size() == 1 ? items.get(0) : BuiltSizes.list(items), tokens.next(i));
        } else if (tokens.has(i, "ARRAY", "MAP") && tokens.has(i + 1, "[", "{")) {
            Operand literal = primary(i + 1, at);
            return tokens.has(i, "MAP") ? new Operand(literal.size().opaque(), literal.end()) : literal;
        } else if (tokens.has(i, "[")) {
            ValueSize list = tokens.find(i + 1, tokens.last(i), "FOR") < tokens.last(i)
                    ? calls.comprehension(i, at)
                    : estimate.builds("a list", BuiltSizes.list(all(i + 1, tokens.last(i), at)), at);
            return new Operand(list, tokens.next(i));
        } else if (tokens.has(i, "{")) {
            return new Operand(struct(i, at), tokens.next(i));
        } else if (tokens.has(i, "#")) {
            return new Operand(anyColumn(at), i + 2);
        } else if (tokens.has(i, "NULL")) {
            return new Operand(ValueSize.NOTHING, i + 1);
        } else if (!tokens.isName(i)) {
            return new Operand(ValueSize.of(SMALL, true), i + 1);
        }
        return tokens.has(i + 1, "(") ? calls.call(i, null, at) : name(i, at);
    }

    /** Strings that follow each other are one. */
    private Operand string(int from) {
        List<ValueSize> pieces = new ArrayList<>();
        int end = from;
        for (; tokens.is(end, Token.Kind.STRING); end++) {
            String text = tokens.string(end);
            pieces.add(text == null ? ValueSize.of(tokens.word(end).length(), false) : ValueSize.ofText(text));
        }
        return new Operand(pieces.size() == 1 ? pieces.get(0) : BuiltSizes.joined(pieces), end);
    }

    private Operand number(int from) {
        int end = from + (!tokens.has(from + 1, ".") ? 1 : tokens.isNumber(from + 2) ? 3 : 2);
        String text = tokens.text(from, end).strip().replace("_", "");
        boolean plain = text.matches("\\d+(\\.\\d*)?([eE]\\d+)?");
        return new Operand(
                new ValueSize(
                        SMALL,
                        0,
                        SMALL,
                        false,
                        plain ? Double.parseDouble(text) : ANY,
                        plain ? text : null,
                        null,
                        null),
                end);
    }

    /** Returns up to the column, so that what follows is taken for its fields. */
    private Operand name(int first, RowContext at) {
        int last = tokens.lastOfName(first);
        boolean calls = tokens.has(last + 1, "(");
        for (int column = first + 2; column <= (calls ? last - 2 : last); column += 2) {
            List<Attribute> found = at.names().find(tokens.word(column - 2), tokens.word(column), at.joined());
            if (!found.isEmpty()) {
                return new Operand(used(found), column + 1);
            }
        }
        String name = tokens.word(first);
        List<Attribute> found = at.names().find(null, name, at.joined());
        boolean isColumn = found.stream().anyMatch(column -> !column.name().isEmpty());
        SizedRelation row = isColumn ? null : at.names().star(name, at.joined());
        if (row != null && !calls) {
            row.columns().forEach(estimate::uses);
            Map<String, ValueSize> fields = new HashMap<>();
            row.columns().forEach(column -> fields.merge(column.name(), column.size(), ValueSize::or));
            ValueSize whole =
                    ValueSize.sum(row.sizes()).with(row.others() == null ? ValueParts.ofStruct(fields) : null);
            // The alias of a function's rows may also name their one column.
            return new Operand(fields.size() == 1 ? whole.or(row.widest()) : whole, first + 1);
        } else if (calls && !isColumn && (found.isEmpty() || tokens.has(first, "main", "system"))) {
            return this.calls.call(last, null, at);
        }
        return new Operand(found.isEmpty() ? ValueSize.of(SMALL, true) : used(found), first + 1);
    }

    private ValueSize used(List<Attribute> columns) {
        return ValueSize.oneOf(columns.stream().map(estimate::uses).toList()).varying(true);
    }

    ValueSize anyColumn(RowContext at) {
        SizedRelation all = Objects.requireNonNullElse(at.names().star(null, at.joined()), SizedRelation.EMPTY);
        all.columns().forEach(estimate::uses);
        return all.widest();
    }

    private ValueSize struct(int open, RowContext at) {
        List<String> names = new ArrayList<>();
        List<ValueSize> values = new ArrayList<>();
        List<ValueSize> keys = new ArrayList<>();
        for (Span item : tokens.itemsIn(open)) {
            int colon = tokens.find(item.from(), item.to(), ":");
            names.add(tokens.word(item.from()));
            values.add(expression(colon + 1, item.to(), at));
            if (tokens.has(open - 1, "MAP")) {
                keys.add(expression(item.from(), colon, at));
            }
        }
        values.addAll(keys);
        return estimate.builds("a struct", BuiltSizes.struct(names, values), at);
    }

    private ValueSize subscript(int open, ValueSize value, RowContext at) {
        ValueSize index = expression(open + 1, tokens.last(open), at);
        boolean slices = false;
        for (int i = open + 1; i < tokens.last(open); i = tokens.next(i)) {
            slices |= tokens.has(i, ":") && !tokens.has(i + 1, ":") && !tokens.has(i - 1, ":");
        }
        ValueSize size = slices ? BuiltSizes.slice(value) : BuiltSizes.member(value, index);
        return estimate.builds("a subscript", size.varying(index.varies()), at);
    }

    private Operand cast(ValueSize value, int type, RowContext at) {
        int name = tokens.lastOfName(type);
        int end = name + 1;
        while (tokens.has(end, "(", "[", "PRECISION", "VARYING", "ARRAY")
                || (tokens.has(end, "WITH", "WITHOUT") && tokens.has(end + 1, "TIME"))) {
            end = tokens.has(end, "WITH", "WITHOUT") ? end + 3 : tokens.next(end);
        }
        boolean listed = tokens.find(name, end, "[", "ARRAY") < end;
        ValueParts parts = value.parts();
        if (!listed && FunctionSizes.FIXED_TYPE.matcher(tokens.word(name)).matches()) {
            return new Operand(ValueSize.ofNumber(Math.ceil(value.number()), value.varies()), end);
        } else if (!listed && (tokens.has(name, TEXT_TYPES) || tokens.word(name).equals("json"))) {
            if (parts != null && parts.isTyped()) {
                boolean json = tokens.word(name).equals("json");
                return new Operand(estimate.builds("a cast", value.with(json ? parts.asText() : null), at), end);
            }
            return new Operand(value.varies() && parts == null ? estimate.builds("a cast", value, at) : value, end);
        }
        double slots = arrays(name, end, at)
                + IntStream.range(name, end).filter(i -> tokens.has(i, ",")).count();
        return new Operand(estimate.builds("a cast", value.typed(ELEMENT + Double.BYTES * slots), at), end);
    }

    /** DuckDB makes room in every row for an array of a fixed length. Returns the elements of those in a type. */
    double arrays(int from, int to, RowContext at) {
        double length = 1;
        for (int i = from; i < to; i++) {
            if (tokens.has(i, "[") && tokens.isNumber(i + 1)) {
                length = Math.min(ANY, length * number(i + 1).size().number());
            }
        }
        estimate.holds("an array", ValueSize.of((length - 1) * Double.BYTES, true), at.rows());
        return length;
    }

    /** With an operand, DuckDB's parser copies that for each branch. */
    private ValueSize choice(int open, RowContext at) {
        int end = tokens.last(open);
        int i = tokens.find(open + 1, end, "WHEN");
        Mark before = estimate.mark();
        boolean varies = expression(open + 1, i, at).varies();
        int branches = 0;
        for (int when = i; when < end; when = tokens.find(when + 1, end, "WHEN")) {
            branches++;
        }
        estimate.repeats(before, Math.max(1, branches));
        ValueSize result = ValueSize.NOTHING;
        while (i < end) {
            int next = tokens.find(i + 1, end, "WHEN", "THEN", "ELSE");
            ValueSize size = expression(i + 1, next, at);
            varies |= size.varies();
            result = tokens.has(i, "WHEN") ? result : result.or(size);
            i = next;
        }
        return result.varying(varies);
    }

    boolean isReserved(int i) {
        return estimate.functions().isReserved(tokens.keyword(i));
    }
}
