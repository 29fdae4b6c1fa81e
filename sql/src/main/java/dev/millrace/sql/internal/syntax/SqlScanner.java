package dev.millrace.sql.internal.syntax;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.template.Placeholders;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Splits SQL where its database would: quotes and comments are the part on which they disagree. */
final class SqlScanner {
    private static final Pattern DOLLAR_QUOTE =
            Pattern.compile("\\$(?:[A-Za-z_\\P{ASCII}][A-Za-z0-9_\\P{ASCII}]*+)?\\$");

    private final String sql;
    private final Syntax syntax;
    private final List<Token> tokens = new ArrayList<>();
    private int at;

    SqlScanner(String sql, Syntax syntax) {
        this.sql = sql;
        this.syntax = syntax;
    }

    List<Token> tokens() {
        // The databases stop reading there, and would run the part before it.
        if (sql.indexOf('\0') >= 0) {
            throw Statement.problemAt(sql, sql.indexOf('\0'), "a statement cannot hold a NUL character");
        }
        while (at < sql.length()) {
            char c = sql.charAt(at);
            Syntax.Quote quote = quoteHere();
            if (isSpace(c)) {
                at++;
            } else if (syntax.lineComments().stream().anyMatch(open -> sql.startsWith(open, at))) {
                lineComment();
            } else if (sql.startsWith("/*", at)) {
                blockComment();
            } else if (quote != null) {
                quoted(quote.kind(), at + quote.open().length(), quote.close(), quote.backslashEscapes());
            } else if (sql.startsWith("${", at)) {
                placeholder();
            } else if (isWordCharacter(c)) {
                word();
            } else if (!dollarQuoted()) {
                int end = at + (sql.startsWith("??", at) ? 2 : 1);
                add(Token.Kind.SYMBOL, sql.substring(at, end), end);
            }
        }
        return List.copyOf(tokens);
    }

    /** DuckDB takes Unicode's spaces for white space, so they must not hide a keyword from us. */
    private static boolean isSpace(char c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c) || Character.getType(c) == Character.FORMAT;
    }

    private static boolean isWordCharacter(char c) {
        return c == '_' || Character.isLetterOrDigit(c) || (c > 127 && !isSpace(c));
    }

    private Syntax.@Nullable Quote quoteHere() {
        for (Syntax.Quote quote : syntax.quotes()) {
            if (sql.regionMatches(true, at, quote.open(), 0, quote.open().length())) {
                return quote;
            }
        }
        return null;
    }

    private void lineComment() {
        while (at < sql.length() && syntax.lineEnds().indexOf(sql.charAt(at)) < 0) {
            at++;
        }
    }

    private void blockComment() {
        int depth = 1;
        int i = at + 2;
        while (depth > 0) {
            if (i >= sql.length()) {
                throw neverClosed("comment");
            } else if (sql.startsWith("*/", i)) {
                depth--;
                i += 2;
            } else if (syntax.has(Syntax.Extra.NESTED_COMMENTS) && sql.startsWith("/*", i)) {
                depth++;
                i += 2;
            } else {
                i++;
            }
        }
        at = i;
    }

    private void quoted(Token.Kind kind, int from, char close, boolean backslashes) {
        StringBuilder text = new StringBuilder();
        for (int i = from; i < sql.length(); i++) {
            char c = sql.charAt(i);
            boolean last = i + 1 == sql.length();
            if (!last && ((backslashes && c == '\\') || (c == close && sql.charAt(i + 1) == close))) {
                text.append(sql.charAt(++i));
            } else if (c == close) {
                add(kind, text.toString(), i + 1);
                return;
            } else {
                text.append(c);
            }
        }
        throw neverClosed("quote");
    }

    private void placeholder() {
        int end = Placeholders.end(sql, at);
        if (end < 0) {
            throw neverClosed("placeholder");
        }
        add(Token.Kind.PLACEHOLDER, sql.substring(at + 2, end - 1).strip(), end);
    }

    private void word() {
        int end = at;
        // A name may hold dollar signs after its first character, and they open no quote there.
        boolean name = !Character.isDigit(sql.charAt(at));
        while (end < sql.length()
                && (isWordCharacter(sql.charAt(end))
                        || (name && sql.charAt(end) == '$' && !sql.startsWith("${", end)))) {
            end++;
        }
        add(Token.Kind.WORD, sql.substring(at, end), end);
    }

    private boolean dollarQuoted() {
        Matcher opening = DOLLAR_QUOTE.matcher(sql).region(at, sql.length());
        if (!syntax.has(Syntax.Extra.DOLLAR_QUOTES) || !opening.lookingAt()) {
            return false;
        }
        int close = sql.indexOf(opening.group(), opening.end());
        if (close < 0) {
            throw neverClosed("quote");
        }
        add(
                Token.Kind.STRING,
                sql.substring(opening.end(), close),
                close + opening.group().length());
        return true;
    }

    private void add(Token.Kind kind, String text, int end) {
        tokens.add(new Token(kind, text, at, end));
        at = end;
    }

    private InvalidInputException neverClosed(String what) {
        return Statement.problemAt(sql, at, "this " + what + " is never closed");
    }
}
