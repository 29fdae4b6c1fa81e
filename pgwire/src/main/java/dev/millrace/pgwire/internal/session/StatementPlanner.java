package dev.millrace.pgwire.internal.session;

import static dev.millrace.pgwire.internal.syntax.Lexeme.at;

import dev.millrace.core.internal.Printable;
import dev.millrace.pgwire.internal.catalog.Translation;
import dev.millrace.pgwire.internal.session.StatementPlan.SessionCommand;
import dev.millrace.pgwire.internal.session.StatementPlan.Verb;
import dev.millrace.pgwire.internal.syntax.Lexeme;
import dev.millrace.pgwire.internal.wire.PgError;
import dev.millrace.pgwire.internal.wire.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Tells the statements that the session answers itself from queries. The database judges for itself what it is given. */
final class StatementPlanner {
    private static final int MAX_NAME_CHARACTERS = 256;
    private static final String ISOLATION = "transaction_isolation";

    private final List<Lexeme> lexemes;
    private final Function<List<Lexeme>, Translation> translator;
    private int next = 1;

    private StatementPlanner(List<Lexeme> lexemes, Function<List<Lexeme>, Translation> translator) {
        this.lexemes = lexemes;
        this.translator = translator;
    }

    static StatementPlan plan(List<Lexeme> statement, Function<List<Lexeme>, Translation> translator) {
        if (statement.isEmpty()) {
            return new SessionCommand(Verb.NOTHING, "");
        }
        StatementPlanner planner = new StatementPlanner(statement, translator);
        StatementPlan plan = planner.statement();
        if (planner.next < statement.size()) {
            throw planner.unexpected();
        }
        return plan;
    }

    private StatementPlan statement() {
        String verb = lexemes.get(0).name();
        return switch (verb) {
            case "begin", "start" -> {
                take("transaction", "work");
                yield modes(Verb.BEGIN);
            }
            case "commit", "end", "rollback", "abort" -> end(verb.equals("commit") || verb.equals("end"));
            case "savepoint" -> new SessionCommand(Verb.SAVEPOINT, name());
            case "release" -> new SessionCommand(Verb.RELEASE, nameAfter("savepoint"));
            case "set" -> set();
            case "reset" -> new SessionCommand(Verb.RESET, take("all") ? "" : setting());
            case "show" -> show();
            case "deallocate" -> new SessionCommand(Verb.DEALLOCATE, nameAfter("prepare"));
            case "close" -> new SessionCommand(Verb.CLOSE, take("all") ? "" : name());
            case "unlisten" -> new SessionCommand(Verb.UNLISTEN, take("*") ? "" : name());
            case "discard" -> {
                expect("all");
                yield new SessionCommand(Verb.DISCARD, "");
            }
            case "declare" -> declare();
            case "fetch", "move" -> fetch(verb.equals("move"));
            case "insert",
                    "update",
                    "delete",
                    "merge",
                    "truncate",
                    "create",
                    "alter",
                    "drop",
                    "grant",
                    "revoke",
                    "comment",
                    "vacuum",
                    "analyze",
                    "reindex",
                    "refresh",
                    "lock" ->
                throw SqlState.READ_ONLY.error("this port only reads, so it takes no " + verb.toUpperCase(Locale.ROOT)
                        + "; change tables of your own with millrace sql --write");
            case "copy" ->
                throw SqlState.FEATURE_NOT_SUPPORTED.error(
                        "this port takes no COPY; export with psql --csv, or with millrace sql --output");
            case "explain", "prepare", "execute", "listen", "notify", "do", "call" ->
                throw SqlState.FEATURE_NOT_SUPPORTED.error("this port takes no " + verb.toUpperCase(Locale.ROOT));
            default -> new StatementPlan.Select(queryFrom(0));
        };
    }

    private Translation queryFrom(int start) {
        next = lexemes.size();
        return translator.apply(lexemes.subList(start, next));
    }

    private StatementPlan modes(Verb verb) {
        String level = "read committed";
        while (next < lexemes.size()) {
            if (take("isolation")) {
                expect("level");
                level = take("serializable") ? "serializable" : name() + " " + name();
            } else if (!take("read", "only", "write", "not", "deferrable", ",")) {
                throw unexpected();
            }
        }
        return new SessionCommand(verb, ISOLATION, level);
    }

    private StatementPlan end(boolean commit) {
        take("transaction", "work");
        return !commit && take("to")
                ? new SessionCommand(Verb.ROLLBACK_TO, nameAfter("savepoint"))
                : new SessionCommand(commit ? Verb.COMMIT : Verb.ROLLBACK, "");
    }

    private StatementPlan set() {
        Verb verb = take("local") ? Verb.SET_LOCAL : Verb.SET;
        take("session");
        if (take("characteristics")) {
            expect("as");
        }
        if (take("transaction")) {
            return modes(verb);
        }
        String name = setting();
        take("=", "to");
        if (take("default") || (name.equals("timezone") && take("local"))) {
            return new SessionCommand(verb, name);
        }
        StringBuilder value = new StringBuilder();
        do {
            if (next == lexemes.size() || at(lexemes, next).kind() == Lexeme.Kind.PARAMETER) {
                throw unexpected();
            }
            value.append(Printable.cut(lexemes.get(next++).text(), MAX_NAME_CHARACTERS));
        } while (next < lexemes.size() && value.length() <= MAX_NAME_CHARACTERS);
        return new SessionCommand(verb, name, value.toString());
    }

    /** DuckDB's own SHOW lists tables. */
    private StatementPlan show() {
        if (at(lexemes, lexemes.size() - 1).is("tables", "databases", "schemas")
                || at(lexemes, 1).is("tables")) {
            return new StatementPlan.Select(queryFrom(0));
        }
        return new StatementPlan.Show(take("all") ? "" : PgSettings.nameOf(setting()));
    }

    private String setting() {
        if (take("time")) {
            expect("zone");
            return "timezone";
        } else if (take("transaction")) {
            expect("isolation");
            expect("level");
            return ISOLATION;
        } else if (take("names")) {
            return "client_encoding";
        } else if (take("schema")) {
            return "search_path";
        }
        String name = name();
        return take(".") ? name + "." + name() : name;
    }

    private StatementPlan declare() {
        String cursor = name();
        take("insensitive", "asensitive");
        take("no");
        take("scroll");
        expect("cursor");
        boolean held = take("with");
        if (held || take("without")) {
            expect("hold");
        }
        expect("for");
        return new StatementPlan.Declare(cursor, held, queryFrom(next));
    }

    private StatementPlan fetch(boolean move) {
        if (at(lexemes, next).is("prior", "first", "last", "absolute", "relative", "backward", "-")) {
            throw SqlState.FEATURE_NOT_SUPPORTED.error("a cursor only moves forward here");
        }
        take("next", "forward");
        long rows = take("all") ? Long.MAX_VALUE : 1;
        if (at(lexemes, next).text().matches("\\d{1,18}")) {
            rows = Long.parseLong(lexemes.get(next++).text());
        }
        take("from", "in");
        return new StatementPlan.Fetch(name(), rows, move);
    }

    private String nameAfter(String optionalWord) {
        take(optionalWord);
        return take("all") ? "" : name();
    }

    private String name() {
        String name = at(lexemes, next).name();
        if (name.isEmpty() || name.length() > MAX_NAME_CHARACTERS) {
            throw unexpected();
        }
        next++;
        return name;
    }

    private boolean take(String... words) {
        boolean found = at(lexemes, next).is(words);
        next += found ? 1 : 0;
        return found;
    }

    private void expect(String word) {
        if (!take(word)) {
            throw unexpected();
        }
    }

    private PgError unexpected() {
        return SqlState.SYNTAX_ERROR.error(
                next < lexemes.size()
                        ? "syntax error at " + Printable.quote(Lexeme.render(lexemes.subList(next, next + 1)))
                        : "syntax error at the end of the statement");
    }
}
