package dev.millrace.sql.internal.template;

import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.TableWrite;
import dev.millrace.sql.internal.syntax.TableWrite.Assignment;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Follows one value out of the subqueries and common table expressions that have it as a column. */
final class SubqueryColumns {
    private static final String[] STARTS_A_QUERY = {"SELECT", "VALUES", "WITH", "FROM"};
    private static final String[] BETWEEN_QUERIES = {
        "UNION", "EXCEPT", "INTERSECT", "CONFLICT", "DUPLICATE", "RETURNING"
    };
    private static final String[] BEFORE_A_TABLE = {"FROM", "JOIN", "USING", "LATERAL", "UPDATE"};
    private static final String[] AFTER_THE_TABLES = {
        "SELECT", "SET", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "WHEN"
    };
    private static final String[] JOINS = {
        "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "ASOF", "POSITIONAL", "ON", "USING"
    };

    private final Statement statement;
    private final Dialect dialect;
    private final List<TableWrite> writes;
    private final Consumer<Span> read;
    private final BiConsumer<TableWrite, Assignment> inserted;
    private final Set<List<Object>> followed = new HashSet<>();

    /**
     * A column of a query.
     *
     * @param position -1 if a star hides it
     * @param names folded; those that it may go by
     */
    private record Output(int position, int width, List<String> names) {}

    /**
     * Reports where the value goes.
     *
     * @param read gets each expression that has the value
     * @param inserted gets each column that a star fills with it
     */
    SubqueryColumns(
            Statement statement,
            Dialect dialect,
            List<TableWrite> writes,
            Consumer<Span> read,
            BiConsumer<TableWrite, Assignment> inserted) {
        this.statement = statement;
        this.dialect = dialect;
        this.writes = writes;
        this.read = read;
        this.inserted = inserted;
    }

    /** Does nothing unless the expression is a column of a subquery. */
    void follow(Span value) {
        Span query = queryAround(value.from());
        List<List<Span>> rows = query.from() == 0 ? List.of() : TableWrite.rows(statement, query);
        for (List<Span> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                if (TableWrite.valueOf(statement, row.get(i)).equals(value)) {
                    boolean counted = row.stream().noneMatch(this::isStar);
                    List<Span> naming = counted && i < rows.get(0).size() ? rows.get(0) : row;
                    List<String> names = statement.has(query.from(), "VALUES")
                            ? List.of("column" + (i + 1), "col" + i)
                            : namesOf(naming.get(i));
                    leave(query, new Output(counted ? i : -1, row.size(), names));
                }
            }
        }
    }

    /** Its alias, or else the column that it reads, which a cast may follow. */
    private List<String> namesOf(Span item) {
        boolean aliased = !TableWrite.valueOf(statement, item).equals(item);
        int last = (aliased ? item.to() : statement.find(item.from(), item.to(), ":")) - 1;
        return statement.isName(last) ? List.of(name(last)) : List.of();
    }

    private void leave(Span query, Output output) {
        if (query.from() == 0 || !followed.add(List.of(query, output))) {
            return;
        }
        Span whole = new Span(query.from() - 1, query.to() + 1);
        int as = whole.from() - 1;
        while (statement.has(as, "NOT", "MATERIALIZED")) {
            as--;
        }
        if (statement.has(as, "AS")) {
            int name = statement.has(as - 1, ")") ? opening(as - 1) - 1 : as - 1;
            Output named = renamed(output, name + 1);
            for (int i = 0; statement.isName(name) && i < statement.tokens().size(); i++) {
                if (statement.isName(i) && name(i).equals(name(name)) && isTable(i)) {
                    readAsTable(new Span(i, i + 1), name(i), named);
                }
            }
        } else if (isTable(whole.from())) {
            readAsTable(whole, "", output);
        } else if (output.width() == 1 && !statement.has(as, "IN", "EXISTS", "ANY", "SOME", "ALL", "ARRAY")) {
            read.accept(whole);
        }
    }

    /** By the list of names that may start at this index. */
    private Output renamed(Output output, int open) {
        if (!statement.has(open, "(")) {
            return output;
        }
        List<Span> names = statement.items(open + 1, statement.closing(open));
        if (output.position() >= names.size()) {
            return output;
        }
        return new Output(
                output.position(),
                output.width(),
                output.position() < 0
                        ? List.of()
                        : List.of(name(names.get(output.position()).from())));
    }

    private void readAsTable(Span table, String ownName, Output given) {
        int at = table.to() + (statement.has(table.to(), "AS") ? 1 : 0);
        boolean aliased = statement.isName(at)
                && !statement.has(at, AFTER_THE_TABLES)
                && !statement.has(at, JOINS)
                && !statement.has(at, BETWEEN_QUERIES);
        String alias = aliased ? name(at) : ownName;
        Output output = aliased ? renamed(given, at + 1) : given;
        Span query = queryAround(table.from() - 1);
        Span block = blockAround(query, table.from());
        for (int i = block.from(); i < block.to(); i++) {
            if (!statement.isName(i) || !output.names().contains(name(i)) || statement.has(i + 1, "(", ".")) {
                continue;
            }
            if (statement.has(i - 1, ".")) {
                if (statement.isName(i - 2) && name(i - 2).equals(alias)) {
                    read.accept(new Span(i - 2, i + 1));
                }
            } else if (queryAround(i).equals(query)) {
                // Were it another table's column too, the database would refuse the name as ambiguous.
                read.accept(new Span(i, i + 1));
            }
        }
        int next = !aliased ? table.to() : statement.has(at + 1, "(") ? statement.closing(at + 1) + 1 : at + 1;
        boolean alone = statement.has(table.from() - 1, "FROM")
                && !statement.has(next, ",")
                && (!statement.has(next, JOINS) || statement.has(next + 1, "CONFLICT", "DUPLICATE"));
        readByStars(query, block, alias, alone, output);
    }

    private void readByStars(Span query, Span block, String alias, boolean alone, Output output) {
        List<List<Span>> rows = TableWrite.rows(statement, block);
        if (rows.isEmpty() && statement.find(block.from(), block.to(), "UPDATE", "DELETE", "MERGE") == block.to()) {
            // DuckDB reads a FROM without a SELECT as a star.
            passOn(query, block, new Output(alone ? output.position() : -1, output.width(), output.names()));
        }
        for (List<Span> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                Span item = row.get(i);
                boolean qualified = item.to() - item.from() > 1;
                if (isStar(item) && (!qualified || name(item.from()).equals(alias))) {
                    boolean counted = (qualified || alone)
                            && output.position() >= 0
                            && row.stream().filter(this::isStar).count() == 1;
                    int width = row.size() - 1 + output.width();
                    passOn(query, block, new Output(counted ? i + output.position() : -1, width, output.names()));
                }
            }
        }
    }

    private void passOn(Span query, Span block, Output output) {
        for (TableWrite write : writes) {
            Span source = write.source();
            boolean bracketed = source.equals(new Span(query.from() - 1, query.to() + 1));
            boolean overlaps = source.from() < block.to() && block.from() < source.to();
            if (bracketed || (overlaps && queryAround(write.start()).equals(query))) {
                insert(write, block, output);
                return;
            }
        }
        leave(query, output);
    }

    private void insert(TableWrite write, Span block, Output output) {
        List<Span> columns = write.columns();
        int position = output.position();
        if (write.byName()) {
            IntStream.range(0, block.to())
                    .filter(i -> statement.isName(i) && output.names().contains(name(i)))
                    .findFirst()
                    .ifPresent(i -> inserted.accept(
                            write, new Assignment(block, statement.tokens().get(i), position, output.width())));
        } else if (position >= 0 && columns.isEmpty()) {
            inserted.accept(write, new Assignment(block, null, position, output.width()));
        } else if (position >= 0 && position < columns.size()) {
            int column = columns.get(position).from();
            inserted.accept(write, new Assignment(block, statement.tokens().get(column), position, output.width()));
        }
    }

    private boolean isStar(Span item) {
        return statement.has(item.to() - 1, "*");
    }

    private boolean isTable(int index) {
        if (!statement.has(index - 1, ",")) {
            return statement.has(index - 1, BEFORE_A_TABLE) && !statement.has(index - 2, "DISTINCT");
        }
        boolean amongTables = false;
        for (int i = opening(index) + 1; i < index; i = statement.closing(i) + 1) {
            amongTables = (statement.has(i, BEFORE_A_TABLE) && !statement.has(i - 1, "DISTINCT"))
                    || (amongTables && !statement.has(i, AFTER_THE_TABLES));
        }
        return amongTables;
    }

    /** The part of the query, between words such as UNION, in which a table's columns can be named. */
    private Span blockAround(Span query, int index) {
        int from = query.from();
        int to = statement.find(from, query.to(), BETWEEN_QUERIES);
        while (to < index) {
            from = to + 1;
            to = statement.find(from, query.to(), BETWEEN_QUERIES);
        }
        return new Span(from, to);
    }

    /** The innermost query that holds this token, without its brackets; or else the whole statement. */
    private Span queryAround(int index) {
        int open = opening(index);
        while (open >= 0 && !statement.has(open + 1, STARTS_A_QUERY) && !statement.has(open + 1, "INSERT", "UPDATE")) {
            open = opening(open);
        }
        return new Span(open + 1, open < 0 ? statement.tokens().size() : statement.closing(open));
    }

    /** The index of the last bracket that is still open before this token, or -1. */
    private int opening(int index) {
        int depth = 0;
        for (int i = index - 1; i >= 0; i--) {
            depth += statement.has(i, ")", "]", "}") ? 1 : statement.has(i, "(", "[", "{") ? -1 : 0;
            if (depth < 0) {
                return i;
            }
        }
        return -1;
    }

    private String name(int index) {
        return dialect.fold(dialect.name(statement.tokens().get(index)));
    }
}
