package dev.millrace.databases.duckdb.internal.embedded;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.sql.internal.schema.BuiltInTables;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Admits one statement that changes only users' own tables and reads no file. DuckDB shows its parse only of queries, so
 * this judges tokens, and refuses where it is in doubt.
 */
public final class WriteGuard {
    private static final String[] OBJECTS = {"TABLE", "VIEW", "INDEX", "SEQUENCE", "TYPE", "SCHEMA"};

    private static final Pattern NUMERIC_ESCAPE = Pattern.compile("(?is)e'.*\\\\[xu0-7]");

    private WriteGuard() {}

    /** Throws {@code InvalidInputException} with the position of what is refused. */
    public static void check(Statement statement) {
        List<Token> tokens = statement.tokens();
        if (!isChange(statement)) {
            throw statement.problemAt(
                    tokens.isEmpty() ? 0 : tokens.get(0).start(),
                    "this takes INSERT, UPDATE, DELETE, MERGE or TRUNCATE, or CREATE, ALTER or DROP of a table, view,"
                            + " index, sequence, type or schema");
        }
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (token.is(";") && i < tokens.size() - 1) {
                throw statement.problemAt(token.start(), "this takes one statement at a time");
            }
            if (isDisguised(statement, i)) {
                throw statement.problemAt(
                        token.start(), "write a string in one piece and without numeric escapes, or use || and chr()");
            }
            if (isTarget(statement, i)) {
                if (BuiltInTables.isReserved(token.text())) {
                    throw statement.problemAt(token.start(), quote(token.text()) + " is built in, and read-only");
                }
            } else if (reachesOutside(statement, i)) {
                throw statement.problemAt(
                        token.start(), quote(token.text()) + " is not available: statements reach only tables");
            }
        }
    }

    /** A string can name a table or a file, so it must read to us as it does to DuckDB. */
    private static boolean isDisguised(Statement statement, int index) {
        Token token = statement.tokens().get(index);
        return token.kind() == Token.Kind.STRING
                && (NUMERIC_ESCAPE
                                .matcher(statement.text())
                                .region(token.start(), token.end())
                                .lookingAt()
                        || (index > 0 && statement.tokens().get(index - 1).kind() == Token.Kind.STRING));
    }

    private static boolean isChange(Statement statement) {
        if (!statement.has(0, "CREATE", "ALTER", "DROP")) {
            return statement.has(0, "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "WITH");
        }
        int kind = 1;
        while (statement.has(kind, "OR", "REPLACE", "UNIQUE")) {
            kind++;
        }
        return statement.has(kind, OBJECTS);
    }

    /** Whether the token is the last part of the name of what the statement changes or depends on. */
    private static boolean isTarget(Statement statement, int index) {
        if (statement.has(index + 1, ".")) {
            return false;
        }
        int before = index - 1;
        while (statement.has(before, ".")) {
            before -= 2;
        }
        while (statement.has(before, "IF", "NOT", "EXISTS", "ONLY")
                || (statement.has(before, "(") && statement.has(before - 1, "ONLY"))) {
            before--;
        }
        return statement.has(before, "INTO", "UPDATE", "TRUNCATE", "REFERENCES")
                || (before <= 3
                        && statement.has(0, "CREATE", "ALTER", "DROP", "TRUNCATE")
                        && statement.has(before, OBJECTS))
                || (statement.has(before, "FROM") && statement.has(before - 1, "DELETE"))
                || (statement.has(before, "TO") && statement.has(before - 1, "RENAME"))
                || (statement.has(before, "ON") && (statement.has(1, "INDEX") || statement.has(2, "INDEX")));
    }

    private static boolean reachesOutside(Statement statement, int index) {
        Token token = statement.tokens().get(index);
        boolean call = token.kind() != Token.Kind.PLACEHOLDER && statement.has(index + 1, "(");
        return (call && Functions.isGuarded(token.text()))
                || (token.kind() != Token.Kind.PLACEHOLDER && Functions.namesOurFile(token.text()))
                || (token.text().equalsIgnoreCase("duckdb") && statement.has(index - 1, "."));
    }
}
