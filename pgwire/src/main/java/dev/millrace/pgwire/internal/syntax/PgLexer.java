package dev.millrace.pgwire.internal.syntax;

import dev.millrace.pgwire.internal.syntax.Lexeme.Kind;
import dev.millrace.pgwire.internal.wire.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a client's text by PostgreSQL's lexical rules, which are DuckDB's too. */
public final class PgLexer {
    private static final int MAX_TOKENS = 200_000;
    private static final int MAX_DEPTH = 200;
    private static final String OPERATOR = "+-*/<>=~!@#%^&|`?";
    private static final Pattern DOLLAR_TAG = Pattern.compile("\\$(?:[A-Za-z_\\P{ASCII}][\\w\\P{ASCII}]*+)?\\$");
    private static final Pattern NUMERIC_ESCAPE =
            Pattern.compile("[0-7]{1,3}|x\\p{XDigit}{1,2}|u\\p{XDigit}{4}|U00\\p{XDigit}{6}");

    private final String text;
    private int at;
    private int tokens;

    private PgLexer(String text) {
        this.text = text;
    }

    /** The statements of the text, without those that are empty. */
    public static List<List<Lexeme>> statements(String text) {
        return Lexeme.split(new PgLexer(text).until("", 0), ";").stream()
                .filter(statement -> !statement.isEmpty())
                .toList();
    }

    private List<Lexeme> until(String closing, int depth) {
        List<Lexeme> lexemes = new ArrayList<>();
        while (true) {
            int before = at;
            skipBlanks();
            boolean glued = at == before;
            if (at == text.length() && closing.isEmpty()) {
                return lexemes;
            } else if (at == text.length()) {
                throw SqlState.SYNTAX_ERROR.error("the statement lacks a closing " + closing);
            } else if (!closing.isEmpty() && skip(closing)) {
                return lexemes;
            } else if (++tokens > MAX_TOKENS || depth > MAX_DEPTH) {
                throw SqlState.LIMIT_EXCEEDED.error("a statement has at most " + MAX_TOKENS + " tokens, in at most "
                        + MAX_DEPTH + " levels of brackets");
            }
            int bracket = "([{".indexOf(text.charAt(at));
            if (bracket >= 0) {
                String pair = "()[]{}".substring(2 * bracket, 2 * bracket + 2);
                at++;
                lexemes.add(new Lexeme(Kind.GROUP, pair, until(pair.substring(1), depth + 1), glued));
            } else {
                lexemes.add(token(glued));
            }
        }
    }

    private Lexeme token(boolean glued) {
        char first = text.charAt(at);
        Kind kind = Kind.STRING;
        String value;
        if (first == '\'') {
            value = quoted('\'', false);
        } else if (first == '"') {
            kind = Kind.QUOTED_NAME;
            value = quoted('"', false);
        } else if ((first == 'e' || first == 'E') && peek(1) == '\'') {
            at++;
            value = quoted('\'', true);
        } else if (first == '$' && isDigit(peek(1))) {
            at++;
            kind = Kind.PARAMETER;
            value = run(PgLexer::isDigit);
        } else if (first == '$' && matching(DOLLAR_TAG) != null) {
            value = dollarQuoted(Objects.requireNonNull(matching(DOLLAR_TAG)));
        } else if (isDigit(first)) {
            kind = Kind.NUMBER;
            value = run(c -> isLetter(c) || isDigit(c) || c == '.');
        } else if (isLetter(first)) {
            kind = Kind.WORD;
            value = run(c -> isLetter(c) || isDigit(c) || c == '$');
        } else {
            kind = Kind.SYMBOL;
            value = symbol(first);
        }
        return new Lexeme(kind, value, List.of(), glued);
    }

    private String symbol(char first) {
        if (")]}".indexOf(first) >= 0) {
            throw SqlState.SYNTAX_ERROR.error("the statement has a " + first + " that closes nothing");
        } else if (OPERATOR.indexOf(first) >= 0) {
            return run(c -> OPERATOR.indexOf(c) >= 0 && !text.startsWith("--", at) && !text.startsWith("/*", at));
        }
        return skip("::") ? "::" : String.valueOf(text.charAt(at++));
    }

    private String quoted(char quote, boolean escapes) {
        StringBuilder value = new StringBuilder();
        for (at++; at < text.length(); ) {
            char c = text.charAt(at++);
            if (c == '\\' && escapes && at < text.length()) {
                value.appendCodePoint(escape());
            } else if (c != quote || skip(String.valueOf(quote))) {
                value.append(c);
            } else {
                return value.toString();
            }
        }
        throw SqlState.SYNTAX_ERROR.error("the statement lacks a closing " + quote);
    }

    private int escape() {
        String number = matching(NUMERIC_ESCAPE);
        if (number == null) {
            char c = text.charAt(at++);
            int control = "bfnrt".indexOf(c);
            return control < 0 ? c : "\b\f\n\r\t".charAt(control);
        }
        at += number.length();
        int code = isDigit(number.charAt(0)) ? Integer.parseInt(number, 8) : Integer.parseInt(number.substring(1), 16);
        if (code == 0 || code > (Character.toLowerCase(number.charAt(0)) == 'u' ? Character.MAX_CODE_POINT : 127)) {
            throw SqlState.INVALID_ENCODING.error(
                    "\\" + number + " is no character; write one beyond ASCII as itself, or with \\u");
        }
        return code;
    }

    private String dollarQuoted(String tag) {
        int start = at + tag.length();
        int end = text.indexOf(tag, start);
        if (end < 0) {
            throw SqlState.SYNTAX_ERROR.error("the statement lacks a closing " + tag);
        }
        at = end + tag.length();
        return text.substring(start, end);
    }

    private void skipBlanks() {
        for (int comments = 0; at < text.length(); ) {
            if (skip("/*")) {
                comments++;
            } else if (comments > 0 && skip("*/")) {
                comments--;
            } else if (comments > 0 || isBlank(text.charAt(at))) {
                at++;
            } else if (skip("--")) {
                run(c -> c != '\n' && c != '\r');
            } else {
                return;
            }
            if (comments > 0 && at == text.length()) {
                throw SqlState.SYNTAX_ERROR.error("the statement lacks a closing */");
            }
        }
    }

    private String run(IntPredicate belongs) {
        int start = at;
        while (at < text.length() && belongs.test(text.charAt(at))) {
            at++;
        }
        return text.substring(start, at);
    }

    private @Nullable String matching(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        return matcher.lookingAt() ? matcher.group() : null;
    }

    private boolean skip(String expected) {
        boolean found = text.startsWith(expected, at);
        at += found ? expected.length() : 0;
        return found;
    }

    private char peek(int ahead) {
        return at + ahead < text.length() ? text.charAt(at + ahead) : 0;
    }

    /** DuckDB takes Unicode's spaces too, which come with text that is pasted. */
    private static boolean isBlank(int c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c) || c == 0xFEFF;
    }

    private static boolean isDigit(int c) {
        return c >= '0' && c <= '9';
    }

    private static boolean isLetter(int c) {
        return c == '_' || Character.isLetter(c) || (c > 127 && !isBlank(c));
    }
}
