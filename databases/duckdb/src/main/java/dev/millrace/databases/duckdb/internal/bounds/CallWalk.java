package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ELEMENT;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import dev.millrace.databases.duckdb.internal.bounds.ExpressionWalk.Operand;
import dev.millrace.databases.duckdb.internal.bounds.FunctionSizes.Kind;
import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Mark;
import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import dev.millrace.sql.internal.syntax.Statement.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sizes calls, by the {@link Kind} of their function. */
final class CallWalk {
    private static final int COPIES_FOR_A_MACRO = 4;
    private static final int SHORT_TEXT = 3000;

    /** Far above all else in a lambda, to see how its result grows with what it has gathered so far. */
    private static final double PROBE = 1e13;

    private record Lambda(List<String> parameters, int from, int to) {}

    private final MemoryEstimate estimate;
    private final StatementTokens tokens;
    private final ExpressionWalk expressions;

    CallWalk(MemoryEstimate estimate, StatementTokens tokens, ExpressionWalk expressions) {
        this.estimate = estimate;
        this.tokens = tokens;
        this.expressions = expressions;
    }

    /** The index after a call's arguments, and after its WITHIN GROUP and FILTER. */
    static int afterFilters(StatementTokens tokens, int open) {
        int end = tokens.next(open);
        end = tokens.has(end, "WITHIN") ? tokens.next(end + 2) : end;
        return tokens.has(end, "FILTER") && tokens.has(end + 1, "(") ? tokens.next(end + 1) : end;
    }

    /** @param receiver what stands before a dot, which is the first argument */
    Operand call(int word, @Nullable ValueSize receiver, RowContext outer) {
        String name = tokens.word(word);
        int open = word + 1;
        Kind kind = estimate.functions().kindOf(name);
        int end = afterFilters(tokens, open);
        boolean windowed = tokens.has(end, "OVER");
        end = windowed ? tokens.next(end + 1) : end;
        if (kind == Kind.LAMBDA) {
            return new Operand(lambda(name, open, receiver, outer), end);
        } else if (name.equals("array") && tokens.isQuery(open)) {
            return new Operand(expressions.listed(open, outer), end);
        } else if (name.equals("columns")) {
            return new Operand(expressions.anyColumn(outer), end);
        }
        RowContext at = outer;
        if (estimate.functions().isAggregate(name)) {
            at = outer.forAggregate();
        } else if (kind == Kind.ROWS && !tokens.mentions(open, end, FunctionSizes.UNNESTING)) {
            at = outer.beforeUnnest();
        }
        double unnestedBefore = at.names().unnested();
        at.names().unnested(1);
        Mark before = estimate.mark();
        List<ValueSize> given = new ArrayList<>(expressions.arguments(open, at));
        if (receiver != null) {
            given.add(0, receiver);
        }
        for (int i = tokens.next(open); i < end; i = tokens.next(i)) {
            List<ValueSize> more = tokens.has(i, "(") ? expressions.all(i + 1, tokens.last(i), at) : List.of();
            given.addAll(tokens.has(i - 1, "GROUP") ? more : List.of());
        }
        ValueSize size;
        if (!estimate.objects().macrosOf(name).isEmpty()) {
            estimate.repeats(before, COPIES_FOR_A_MACRO);
            size = macro(name, given, at);
        } else {
            estimate.repeats(before, FunctionSizes.copiesOfArguments(name));
            size = kind == null ? keyword(name, given) : sized(name, kind, receiver == null ? open : -1, given, at);
        }
        at.names().unnested(Math.max(unnestedBefore, at.names().unnested()));
        // Each row of a window may have the same value.
        return new Operand(windowed ? size.repeated(at.joined()) : size, end);
    }

    private static ValueSize keyword(String name, List<ValueSize> given) {
        ValueSize any = ValueSize.oneOf(given);
        return name.equals("exists") || name.equals("extract") || name.equals("interval")
                ? ValueSize.of(SMALL, true)
                : any;
    }

    /** Each of its names may be any of the arguments. */
    ValueSize macro(String name, List<ValueSize> given, RowContext at) {
        ValueSize result = ValueSize.NOTHING;
        for (StatementTokens definition : estimate.objects().macrosOf(name)) {
            NameScope names = new NameScope(null, at.rows());
            names.add("", new SizedRelation(1, List.of(), ValueSize.oneOf(given).or(ValueSize.of(SMALL, true))));
            result = result.or(new QueryWalk(estimate, definition)
                    .query(0, definition.end(), names)
                    .widest());
        }
        return result;
    }

    /** @param open of the brackets that hold all the arguments, or -1 */
    private ValueSize sized(String name, Kind kind, int open, List<ValueSize> given, RowContext at) {
        String call = name + "()";
        ValueSize sum = ValueSize.sum(given);
        ValueSize first = given.isEmpty() ? ValueSize.NOTHING : given.get(0);
        return switch (kind) {
            // It may be random, or an aggregate.
            case SMALL -> ValueSize.ofNumber(BuiltSizes.number(name, given, at.rows()), true);
            case SHORT -> estimate.builds(call, ValueSize.of(SHORT_TEXT, true), at);
            case CHOICE ->
                keepsSeveral(name, given.size())
                        ? gathered(call, sum, first, at)
                        : (name.matches("arg_?m.*|m.._by|nullif") ? first : ValueSize.oneOf(given)).varying(true);
            case COPY -> estimate.builds(call, sum.grown(FunctionSizes.growth(name), SMALL), at);
            case RANKING -> {
                estimate.gathers(
                        call,
                        first.isScalar() ? at.rows() * Double.BYTES : first.cost(at.rows()) + at.rows() * ELEMENT);
                ValueSize last = given.isEmpty() ? first : given.get(given.size() - 1);
                estimate.takes(
                        call, name.equals("reservoir_quantile") && given.size() > 2 ? last.number() * ELEMENT : 0);
                yield given.stream().skip(1).allMatch(ValueSize::isScalar)
                        ? ValueSize.oneOf(given).opaque().varying(true)
                        : ValueSize.of(ValueSize.oneOf(given).longest() * last.count(), true);
            }
            case GATHERING ->
                gathered(
                        call,
                        sum.grown(FunctionSizes.growth(name), 0),
                        name.matches("list|array_agg") ? first : null,
                        at);
            case ROWS -> unnested(name, given, at);
            case RULED -> estimate.builds(call, ruled(name, open, given).varying(sum.varies()), at);
            case LAMBDA, UNBOUNDED, UNCLASSIFIED -> {
                estimate.unknown(call);
                yield ValueSize.of(ANY, true);
            }
        };
    }

    /** With a last argument n, these keep a list of n values. */
    private static boolean keepsSeveral(String name, int given) {
        return name.matches("min|max") ? given > 1 : name.matches("arg_?m.*|m.._by") && given > 2;
    }

    /** The groups share the values of all rows. */
    ValueSize gathered(String call, ValueSize each, @Nullable ValueSize element, RowContext at) {
        double all = each.cost(at.rows()) + at.rows() * ELEMENT;
        estimate.gathers(call, all);
        double rows = Math.min(ANY, at.rows() / at.names().repeats());
        ValueSize size =
                ValueSize.of(each.cost(rows) + rows * ELEMENT + SMALL, true).sharing(all);
        return element == null ? size : size.asList(element, rows);
    }

    private ValueSize unnested(String name, List<ValueSize> given, RowContext at) {
        ValueSize list = given.isEmpty() ? ValueSize.NOTHING : given.get(0);
        if (name.equals("regexp_split_to_table")) {
            list = estimate.builds(name + "()", BuiltSizes.split(list, null), at);
        }
        double count = given.size() > 1 ? Math.max(list.count(), list.elements()) : list.count();
        at.names().unnested(Math.min(ANY, at.names().unnested() * Math.max(1, count)));
        return name.equals("generate_subscripts") ? ValueSize.ofNumber(count, true) : list.unnested(at.rows());
    }

    private ValueSize ruled(String name, int open, List<ValueSize> given) {
        List<Span> items = open < 0 ? List.of() : tokens.itemsIn(open);
        switch (name) {
            case "range", "generate_series" -> {
                double length = open < 0 ? ANY : seriesLength(name, open, given);
                if (length >= ANY) {
                    estimate.guesses();
                }
                return ValueSize.of(SMALL + ELEMENT * (1 + length), false)
                        .asList(ValueSize.ofNumber(ValueSize.oneOf(given).number(), true), length);
            }
            case "regexp_extract_all" -> {
                ValueSize text = given.isEmpty() ? ValueSize.NOTHING : given.get(0);
                double matches = text.varies() || items.size() < 2 || items.size() > 3
                        ? ANY
                        : estimate.answer(() ->
                                "SELECT strlen(regexp_replace(%1$s, 'x', 'g')) - strlen(regexp_replace(%1$s, '', 'g'))"
                                        .formatted(tokens.text(
                                                open + 1, items.get(1).to())));
                double groups = given.size() > 2 && given.get(2).parts() != null
                        ? given.get(2).count()
                        : 1;
                ValueSize pieces = BuiltSizes.pieces(text, matches + 1, ANY);
                return groups > 1 ? pieces.grown(groups, 0) : pieces;
            }
            case "struct_pack" -> {
                return items.stream().allMatch(item -> expressions.isLabelled(item.from()))
                                && items.size() == given.size()
                        ? BuiltSizes.struct(tokens.namesIn(open), given)
                        : BuiltSizes.list(given);
            }
            case "damerau_levenshtein" -> {
                // It fills a table of the two lengths, for one row at a time.
                estimate.takes(
                        name + "()",
                        Double.BYTES
                                * given.stream().mapToDouble(ValueSize::longest).reduce(1, (a, b) -> a * (b + 2)));
                return ValueSize.of(SMALL, true);
            }
            default -> {
                int index = BuiltSizes.indexOfCount(name);
                double count = index < 0 || index >= given.size()
                        ? 0
                        : given.get(index).number();
                if (count > 1
                        && index < items.size()
                        && items.get(index).to() > items.get(index).from() + 1) {
                    Span item = items.get(index);
                    count = Math.min(
                            count,
                            estimate.answer(() -> "SELECT abs((" + tokens.text(item.from(), item.to()) + ")::DOUBLE)"));
                }
                if (count >= ANY
                        || (name.matches("printf|format")
                                && given.stream().limit(1).allMatch(format -> format.text() == null))) {
                    estimate.guesses();
                }
                return BuiltSizes.of(name, given, count);
            }
        }
    }

    double seriesLength(String name, int open, List<ValueSize> given) {
        double span = 1 + given.stream().limit(2).mapToDouble(ValueSize::number).sum();
        return Math.min(
                span, estimate.answer(() -> QueryWalk.counting("FROM " + name + tokens.text(open, tokens.next(open)))));
    }

    private ValueSize lambda(String name, int open, @Nullable ValueSize receiver, RowContext at) {
        int close = tokens.last(open);
        int start = receiver != null ? open + 1 : tokens.find(open + 1, close, ",") + 1;
        ValueSize list = receiver != null ? receiver : expressions.expression(open + 1, start - 1, at);
        boolean worded = tokens.has(start, "LAMBDA");
        int head = tokens.find(start, close, worded ? ":" : "-");
        int body = head + (worded ? 1 : 2);
        Lambda lambda = new Lambda(parameters(start + (worded ? 1 : 0), head), body, tokens.find(body, close, ","));
        if (name.endsWith("reduce")) {
            return reduced(name + "()", list, expressions.expression(lambda.to() + 1, close, at), lambda, at);
        }
        ValueSize each = apply(lambda, List.of(list.unnested(at.rows())), list, at);
        return estimate.builds(name + "()", name.endsWith("filter") ? list.varying(true) : mapped(list, each), at);
    }

    ValueSize comprehension(int open, RowContext at) {
        int close = tokens.last(open);
        int head = tokens.find(open + 1, close, "FOR");
        int in = tokens.find(head, close, "IN");
        int condition = tokens.find(tokens.next(in + 1), close, "IF");
        ValueSize list = expressions.expression(in + 1, condition, at);
        List<String> parameters = parameters(head + 1, in);
        List<ValueSize> element = List.of(list.unnested(at.rows()));
        apply(new Lambda(parameters, condition + 1, close), element, list, at);
        return estimate.builds(
                "a list comprehension",
                mapped(list, apply(new Lambda(parameters, open + 1, head), element, list, at)),
                at);
    }

    private List<String> parameters(int from, int to) {
        return IntStream.range(from, to)
                .filter(tokens::isName)
                .mapToObj(tokens::word)
                .toList();
    }

    /** For each element of the list. A parameter beyond the values is the index. */
    private ValueSize apply(Lambda lambda, List<ValueSize> values, ValueSize list, RowContext at) {
        double count = Math.max(1, list.count());
        List<Attribute> parameters = new ArrayList<>();
        for (String name : lambda.parameters()) {
            int index = parameters.size();
            parameters.add(
                    new Attribute(name, index < values.size() ? values.get(index) : ValueSize.ofNumber(count, true)));
        }
        NameScope names = at.names().inner();
        double joined = RowContext.times(at.joined(), count);
        names.add("", new SizedRelation(joined, parameters, null));
        return expressions.expression(
                lambda.from(),
                lambda.to(),
                new RowContext(names, joined, RowContext.times(at.rows(), count), 1, at.input()));
    }

    private static ValueSize mapped(ValueSize list, ValueSize body) {
        double count = list.count();
        double longest = body.cost(count) + count * ELEMENT + SMALL;
        return new ValueSize(
                        longest, body.shared(), count * (body.each() + ELEMENT) + SMALL, true, ANY, null, null, null)
                .asList(body, count);
    }

    /** Its result stays as it is, grows by each element, or is multiplied by each. */
    private ValueSize reduced(String call, ValueSize list, ValueSize initial, Lambda lambda, RowContext at) {
        ValueSize element = list.unnested(at.rows());
        DoubleFunction<ValueSize> step = bytes -> apply(lambda, List.of(ValueSize.of(bytes, true), element), list, at);
        double start = Math.max(initial.longest(), element.longest());
        double slope = estimate.aside(() -> step.apply(PROBE)).longest() / PROBE;
        double added = estimate.aside(() -> step.apply(0)).longest();
        double longest = slope < 0.5
                ? Math.max(start, estimate.aside(() -> step.apply(start)).longest())
                : slope < 1.5
                        ? start + list.count() * added
                        : (start + added) * Math.pow(slope, Math.min(list.count(), 64));
        ValueSize result = estimate.builds(call, ValueSize.of(longest, true), at);
        // Only one step of each row is held at a time.
        apply(lambda, List.of(result, element), ValueSize.NOTHING, at);
        return result;
    }
}
