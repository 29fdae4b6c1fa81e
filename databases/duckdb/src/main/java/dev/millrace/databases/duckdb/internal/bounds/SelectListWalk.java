package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Mark;
import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sizes the items of a select list, and gives them their names. */
final class SelectListWalk {
    private static final Set<String> FOR_EACH_COLUMN = Set.of("columns");

    private final MemoryEstimate estimate;
    private final StatementTokens tokens;
    private final ExpressionWalk expressions;

    SelectListWalk(MemoryEstimate estimate, StatementTokens tokens, ExpressionWalk expressions) {
        this.estimate = estimate;
        this.tokens = tokens;
        this.expressions = expressions;
    }

    /** Whether it has an aggregate that is no window function. */
    boolean aggregates(int from, int to) {
        for (int i = from; i < to; i = tokens.has(i, "(") && tokens.isQuery(i) ? tokens.next(i) : i + 1) {
            if (tokens.has(i + 1, "(")
                    && tokens.isName(i)
                    && estimate.functions().isAggregate(tokens.word(i))
                    && !tokens.has(CallWalk.afterFilters(tokens, i + 1), "OVER")) {
                return true;
            }
        }
        return false;
    }

    SizedRelation walk(int from, int to, RowContext before) {
        NameScope names = before.names();
        RowContext at = before;
        if (tokens.mentions(from, to, FunctionSizes.UNNESTING)) {
            // The other items are worked out for each row that an unnest makes.
            estimate.aside(() -> items(from, to, before));
            names.forgetAliases();
            double factor = names.unnested();
            at = new RowContext(
                    names,
                    RowContext.times(before.joined(), factor),
                    RowContext.times(before.rows(), factor),
                    factor,
                    before.input());
        }
        return items(from, to, at);
    }

    SizedRelation everything(RowContext at) {
        return Objects.requireNonNullElse(star(null, at), SizedRelation.EMPTY)
                .withRows(at.rows() / at.names().repeats());
    }

    private @Nullable SizedRelation star(@Nullable String table, RowContext at) {
        SizedRelation all = at.names().star(table, at.joined());
        if (all != null) {
            all.columns().forEach(estimate::uses);
        }
        return all;
    }

    private SizedRelation items(int from, int to, RowContext at) {
        int start = from + (tokens.has(from, "DISTINCT", "ALL") ? 1 : 0);
        if (tokens.has(start, "ON")) {
            expressions.all(start + 2, tokens.last(start + 1), at);
            start = tokens.next(start + 1);
        }
        List<Attribute> columns = new ArrayList<>();
        List<ValueSize> others = new ArrayList<>();
        for (Span item : tokens.items(start, to)) {
            int last = tokens.lastOfName(item.from());
            int star = tokens.has(item.from(), "*") ? item.from() : tokens.has(last + 1, ".") ? last + 2 : item.to();
            if (star < item.to() && tokens.has(star, "*")) {
                SizedRelation all = star(star == item.from() ? null : tokens.word(last), at);
                if (all == null) {
                    ValueSize struct = expressions.expression(item.from(), star - 1, at);
                    all = new SizedRelation(1, List.of(new Attribute("", struct)), struct);
                }
                columns.addAll(all.columns());
                if (all.others() != null || star + 1 < item.to()) {
                    others.add(Objects.requireNonNullElse(all.others(), ValueSize.NOTHING));
                }
                for (int i = star + 1; i < item.to(); i = tokens.next(i)) {
                    if (tokens.has(i, "REPLACE", "RENAME")) {
                        List<Span> changed = tokens.has(i + 1, "(")
                                ? tokens.itemsIn(i + 1)
                                : List.of(new Span(i + 1, tokens.find(i + 1, item.to(), "RENAME")));
                        changed.forEach(each -> columns.add(item(each, at)));
                    }
                }
            } else {
                Attribute column = item(item, at);
                columns.add(column);
                if (tokens.mentions(item.from(), item.to(), FOR_EACH_COLUMN)) {
                    others.add(column.size().opaque());
                } else if (tokens.has(item.from(), "unnest", "unlist") || tokens.has(item.to() - 1, "*")) {
                    others.add(column.size());
                }
            }
        }
        return new SizedRelation(
                at.rows() / at.names().repeats(), columns, others.isEmpty() ? null : ValueSize.oneOf(others));
    }

    private Attribute item(Span item, RowContext at) {
        int from = item.from();
        int to = item.to();
        boolean aliased = true;
        String name = tokens.word(to - 1);
        if (to - from > 2 && tokens.has(from + 1, ":") && !tokens.has(from + 2, ":")) {
            name = tokens.word(from);
            from += 2;
        } else if (to - from > 2 && tokens.has(to - 2, "AS")) {
            to -= 2;
        } else if (to - from > 1 && tokens.isName(to - 1) && !expressions.isReserved(to - 1) && endsAnOperand(to - 2)) {
            // The word stays in the expression, of which it may be a part, as a type's last word is.
            to -= estimate.functions().isKeywordOrType(name) && !tokens.has(to - 2, ")") ? 0 : 1;
        } else {
            aliased = false;
            int first = from;
            while (tokens.has(first, "(")) {
                first++;
            }
            boolean plain = tokens.isName(first) && tokens.lastOfName(first) == to - 1 - (first - from);
            name = plain ? tokens.word(tokens.lastOfName(first)) : "";
        }
        Mark before = estimate.mark();
        ValueSize size = expressions.expression(from, to, at);
        if (tokens.mentions(from, to, FOR_EACH_COLUMN)) {
            int count = Math.max(1, everything(at).columns().size());
            estimate.repeats(before, count);
            size = size.grown(count, 0);
        }
        Mark price = estimate.since(before);
        if (aliased) {
            at.names().alias(new Attribute(name, size, price, false));
        }
        // An outer level has the value, but a filter that is moved inward gets a copy of the expression.
        return new Attribute(name, size, new Mark(0, price.terms()), false);
    }

    private boolean endsAnOperand(int i) {
        return tokens.is(i, Token.Kind.SYMBOL)
                ? tokens.has(i, ")", "]", "}")
                : !expressions.isReserved(i) || tokens.has(i, "END", "NULL", "TRUE", "FALSE");
    }
}
