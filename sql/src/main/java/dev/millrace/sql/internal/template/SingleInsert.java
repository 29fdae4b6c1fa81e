package dev.millrace.sql.internal.template;

import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An INSERT of one row of values that reads no table and has no further clause, so that many can be taken as one.
 *
 * @param columns empty if the statement lists none
 * @param row its values with their parentheses, and a parameter for each placeholder
 * @param plain whether they are nothing but placeholders
 */
record SingleInsert(TableName name, List<String> columns, String head, String row, boolean plain) {
    /** Over one letter for each token: see {@link #letter}. */
    private static final Pattern SHAPE = Pattern.compile("nn(n\\.)?(n)(\\(n(?:,n)*+\\))?V(\\(.*\\))");

    private static final Pattern PLAIN_ROW = Pattern.compile("\\(\\?(?:,\\?)*+\\)");

    /** Every way to start a subquery, and the functions whose value depends on the rows before. */
    private static final Pattern SEES_OTHER_ROWS =
            Pattern.compile("(?i)select|from|values|table|summarize|(?:un)?pivot\\w*|nextval|currval");

    /** Longer statements gain nothing. */
    private static final int ROWS_A_STATEMENT = 100;

    /** Takes the statement as it is prepared, with parameters. */
    static Optional<SingleInsert> recognise(Statement statement, Dialect dialect) {
        List<Token> tokens = statement.tokens();
        Matcher shape = SHAPE.matcher(tokens.stream().map(SingleInsert::letter).collect(Collectors.joining()));
        if (!dialect.loadsInBulk() || !statement.has(0, "INSERT") || !statement.has(1, "INTO") || !shape.matches()) {
            return Optional.empty();
        }
        List<Token> values = tokens.subList(shape.start(4), shape.end(4));
        if (!isOneIndependentRow(values)) {
            return Optional.empty();
        }
        String schema = shape.group(1) == null ? null : dialect.name(tokens.get(shape.start(1)));
        List<String> columns = shape.group(3) == null
                ? List.of()
                : tokens.subList(shape.start(3), shape.end(3)).stream()
                        .filter(Token::isName)
                        .map(dialect::name)
                        .toList();
        int rowStart = values.get(0).start();
        return Optional.of(new SingleInsert(
                new TableName(schema, dialect.name(tokens.get(shape.start(2)))),
                columns,
                statement.text().substring(0, rowStart),
                statement
                        .text()
                        .substring(rowStart, values.get(values.size() - 1).end()),
                PLAIN_ROW.matcher(shape.group(4)).matches()));
    }

    private static boolean isOneIndependentRow(List<Token> values) {
        int depth = 0;
        for (Token token : values.subList(0, values.size() - 1)) {
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
            if (depth == 0
                    || (token.isName() && SEES_OTHER_ROWS.matcher(token.text()).matches())) {
                return false;
            }
        }
        return true;
    }

    private static String letter(Token token) {
        return switch (token.kind()) {
            case WORD, QUOTED_NAME -> token.is("VALUES") ? "V" : "n";
            case SYMBOL -> token.text().substring(0, 1);
            case STRING, PLACEHOLDER -> "s";
        };
    }

    /** Writes the rows by a faster way than a statement each, and returns false if there is none. */
    boolean writeTogether(Session session, List<SqlType> types, List<@Nullable Object[]> rows) throws SQLException {
        if (plain) {
            Optional<Table> table = table(session, types);
            if (table.isPresent()) {
                session.insert(table.get(), rows);
            }
            return table.isPresent();
        }
        if (rows.size() < ROWS_A_STATEMENT || !session.takesListsOfValues(name)) {
            return false;
        }
        for (int from = 0; from < rows.size(); from += ROWS_A_STATEMENT) {
            List<@Nullable Object[]> some = rows.subList(from, Math.min(rows.size(), from + ROWS_A_STATEMENT));
            session.executeEach(
                    head + String.join(", ", Collections.nCopies(some.size(), row)),
                    some.stream().flatMap(each -> types.stream()).toList(),
                    Collections.singletonList(
                            some.stream().flatMap(Arrays::stream).toArray()));
        }
        return true;
    }

    /** Where values of these types go; empty if it takes the statement itself to say. */
    private Optional<Table> table(Session session, List<SqlType> types) throws SQLException {
        if (!session.spellsAsWritten(name)) {
            return Optional.empty();
        }
        List<String> names = columns.isEmpty()
                ? session.filledColumns(name, types.size()).stream()
                        .map(Session.Existing::name)
                        .toList()
                : columns;
        if (names.size() != types.size()) {
            return Optional.empty();
        }
        return Optional.of(new Table(
                name,
                IntStream.range(0, names.size())
                        .mapToObj(i -> new Column(names.get(i), types.get(i)))
                        .toList()));
    }
}
