package dev.millrace.sql.internal.template;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.TableWrite;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The condition of an {@code INSERT … SELECT … WHERE} that reads nothing but its message. A message that it leaves out
 * stores no value, and so is not to blame for one.
 *
 * @param from the index of its first parameter among the statement's
 * @param to the index after its last
 */
record MessageFilter(String sql, int from, int to) {
    /** Takes the statement as it is prepared, with parameters. */
    static Optional<MessageFilter> recognise(Statement statement) {
        List<TableWrite> writes = TableWrite.allIn(statement);
        if (writes.size() != 1
                || writes.get(0).start() != 0
                || !statement.has(writes.get(0).source().from(), "SELECT")) {
            return Optional.empty();
        }
        Span source = writes.get(0).source();
        int where = statement.find(source.from(), source.to(), "FROM", "WHERE", "UNION", "EXCEPT", "INTERSECT");
        if (where == source.to() || !statement.has(where, "WHERE")) {
            return Optional.empty();
        }
        List<Token> tokens = statement.tokens();
        List<Token> condition = tokens.subList(where, source.to());
        boolean readsTables =
                condition.stream().anyMatch(token -> token.is("SELECT") || token.is("FROM") || token.is("VALUES"));
        // The last word of a value may be a name for it, which the condition cannot do without.
        boolean readsValues = statement.items(source.from() + 1, where).stream()
                .map(item -> tokens.get(item.to() - 1))
                .filter(Token::isName)
                .anyMatch(alias -> condition.stream()
                        .anyMatch(token -> token.isName() && token.text().equalsIgnoreCase(alias.text())));
        if (readsTables || readsValues) {
            return Optional.empty();
        }
        String text = statement
                .text()
                .substring(
                        tokens.get(where).start(), tokens.get(source.to() - 1).end());
        return Optional.of(new MessageFilter(
                "SELECT 1 " + text, parameters(tokens.subList(0, where)), parameters(tokens.subList(0, source.to()))));
    }

    private static int parameters(List<Token> tokens) {
        return (int) tokens.stream().filter(token -> token.is("?")).count();
    }

    boolean reads(int parameter) {
        return parameter >= from && parameter < to;
    }

    boolean passes(Session session, List<SqlType> types, @Nullable Object[] row) throws SQLException {
        return session.findsRow(sql, types.subList(from, to), Arrays.copyOfRange(row, from, to));
    }
}
