package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;

import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Mark;
import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import dev.millrace.sql.internal.syntax.Statement.Span;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Goes through a statement's tokens, and tells a {@link MemoryEstimate} what it builds and stores. DuckDB shows its parse only
 * of queries, and parsing can itself take any amount of memory. So the walks know brackets, clauses and operands, and take
 * the larger size wherever they are in doubt.
 */
final class StatementWalk {
    private static final String STORED = "the rows that are stored";
    private static final String[] AFTER_A_DEFAULT = {
        "NOT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "CONSTRAINT", "USING"
    };

    private final MemoryEstimate estimate;
    private final StatementTokens tokens;
    private final QueryWalk queries;
    private final ExpressionWalk expressions;

    StatementWalk(MemoryEstimate estimate, StatementTokens tokens) {
        this.estimate = estimate;
        this.tokens = tokens;
        this.queries = new QueryWalk(estimate, tokens);
        this.expressions = queries.expressions();
    }

    /** The table that the statement changes. It is empty for a query. */
    static String target(StatementTokens tokens) {
        int verb = tokens.find(0, tokens.end(), "INTO", "UPDATE");
        return tokens.word(tokens.lastOfName(verb + 1));
    }

    void walk() {
        int end = tokens.end();
        NameScope names = new NameScope(null, 1);
        int verb = queries.with(0, end, names);
        if (tokens.has(verb, "INSERT")) {
            insert(verb, end, names);
        } else if (tokens.has(verb, "CREATE", "ALTER")) {
            define(end);
        } else if (tokens.has(verb, "UPDATE", "MERGE")) {
            SizedRelation assigned = queries.query(verb, end, names);
            store(assigned);
            meetsDefinitions(assigned, true);
        } else {
            queries.query(verb, end, names);
        }
    }

    private void insert(int verb, int end, NameScope names) {
        int name = tokens.lastOfName(tokens.find(verb, end, "INTO") + 1);
        int from = name + (tokens.has(name + 1, "AS") ? 3 : 1);
        String alias = tokens.word(from - 1);
        List<String> columns = estimate.objects().columnsOf(tokens.word(name));
        for (; from < end && !beginsRows(from); from = tokens.next(from)) {
            columns = tokens.has(from, "(") ? tokens.namesIn(from) : tokens.has(from, "NAME") ? List.of() : columns;
        }
        int returning = tokens.find(from, end, "RETURNING");
        int conflict = tokens.find(from, returning, "CONFLICT");
        int to = conflict < returning && tokens.has(conflict - 1, "ON") ? conflict - 1 : returning;
        SizedRelation rows = queries.query(from, to, names);
        store(rows);
        SizedRelation named = rows.renamed(columns);
        meetsDefinitions(named, false);
        int set = tokens.find(to, returning, "SET");
        if (set < returning || returning < end) {
            NameScope both = names.inner();
            both.add("excluded", named);
            both.add(alias, set < returning ? queries.stored(tokens.word(name)).withRows(rows.rows()) : named);
            RowContext at = new RowContext(both, rows.rows());
            int where = tokens.find(set, returning, "WHERE");
            SizedRelation assigned = new SizedRelation(rows.rows(), queries.assignments(set + 1, where, at), null);
            expressions.all(where + 1, returning, at);
            expressions.all(returning + 1, end, at);
            if (set < returning) {
                store(assigned);
                meetsDefinitions(assigned, true);
            }
        }
    }

    private boolean beginsRows(int i) {
        return tokens.has(i, "(") ? tokens.isQuery(i) || tokens.has(i + 1, "(") : tokens.isQuery(i - 1);
    }

    /** One row's values are there already, where a constant is copied for each of many. */
    private void store(SizedRelation rows) {
        for (ValueSize column : rows.sizes()) {
            estimate.writes(column);
            if (rows.rows() > 1) {
                estimate.holds(STORED, column, rows.rows());
            }
        }
    }

    private void meetsDefinitions(SizedRelation written, boolean seesStoredRows) {
        String table = target(tokens);
        for (StatementTokens definition : estimate.objects().definitionsOf(table)) {
            NameScope names = new NameScope(null, 1);
            names.add(table, written);
            if (seesStoredRows) {
                names.add(table, queries.stored(table).withRows(written.rows()));
            }
            new StatementWalk(estimate, definition).columns(new RowContext(names, written.rows()));
        }
    }

    private void define(int end) {
        int as = tokens.find(0, end, "AS");
        NameScope names = new NameScope(null, 1);
        if (tokens.has(0, "ALTER") || tokens.has(1, "INDEX") || tokens.has(2, "INDEX")) {
            int before = tokens.has(0, "ALTER") ? (tokens.has(2, "IF") ? 3 : 1) : tokens.find(0, end, "ON");
            int name = tokens.lastOfName(before + 1);
            names.add(tokens.word(name), queries.stored(tokens.word(name)));
            RowContext at = new RowContext(names, names.joinedRows());
            int open = tokens.find(name, end, "(");
            if (tokens.has(0, "ALTER")) {
                column(name + 1, end, at);
            } else {
                expressions.all(open + 1, tokens.last(open), at);
            }
        } else if (tokens.find(0, as, "TYPE") < Math.min(as, 5) && tokens.find(0, as, "TABLE", "VIEW") == as) {
            int open = tokens.find(as, end, "(");
            if (tokens.isQuery(open)) {
                queries.query(open + 1, tokens.last(open), names);
            }
            expressions.arrays(as, end, new RowContext(names, ANY));
        } else if (as < end) {
            store(queries.query(
                    as + 1, tokens.has(end - 1, "DATA") && tokens.has(end - 2, "WITH") ? end - 2 : end, names));
        } else {
            // Its defaults and checks will meet rows that no statement brings, such as those of an automatic table.
            columns(new RowContext(names, ANY));
        }
    }

    private void columns(RowContext at) {
        generated(at).forEach(at.names()::alias);
        for (Span item : tokens.itemsIn(tokens.find(0, tokens.end(), "("))) {
            column(item.from(), item.to(), at);
        }
    }

    /** Of a table's definition. One may name another that comes later, so they are gone through once for each. */
    List<Attribute> generated(RowContext at) {
        List<Span> items = tokens.itemsIn(tokens.find(0, tokens.end(), "(")).stream()
                .filter(item -> tokens.has(tokens.find(item.from(), item.to(), "AS") + 1, "(")
                        && tokens.find(item.from(), item.to(), "AS") < item.to())
                .toList();
        NameScope names = at.names().inner();
        Map<String, Attribute> columns = new LinkedHashMap<>();
        for (int i = 0; i < items.size() * items.size(); i++) {
            Span item = items.get(i % items.size());
            int open = tokens.find(item.from(), item.to(), "AS") + 1;
            Attribute column = estimate.aside(() -> {
                Mark before = estimate.mark();
                ValueSize size = expressions.expression(open + 1, tokens.last(open), new RowContext(names, at.rows()));
                return new Attribute(tokens.word(item.from()), size, estimate.since(before), false);
            });
            names.alias(column);
            columns.put(column.name(), column);
        }
        return List.copyOf(columns.values());
    }

    private void column(int from, int to, RowContext at) {
        int type = tokens.find(from, to, "DEFAULT", "CHECK", "AS", "USING");
        expressions.arrays(from, type, at);
        for (int i = type; i < to; i = tokens.next(i)) {
            if (tokens.has(i, "DEFAULT")) {
                int end = tokens.find(tokens.next(i + 1), to, AFTER_A_DEFAULT);
                estimate.holds("a column's default", expressions.expression(i + 1, Math.min(end, to), at), at.rows());
            } else if (tokens.has(i, "CHECK", "AS") && tokens.has(i + 1, "(")) {
                expressions.expression(i + 2, tokens.last(i + 1), at);
            } else if (tokens.has(i, "USING") && !tokens.has(i + 1, "COMPRESSION")) {
                estimate.holds(STORED, expressions.expression(i + 1, to, at), at.rows());
            }
        }
    }
}
