package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A template cut into tokens, and a parser's place among them. */
final class Tokens {
    static final int MAX_TOKENS = 500;
    static final int MAX_DEPTH = 32;

    enum Kind {
        TEXT,
        STRING,
        NUMBER,
        NAME,
        SYMBOL,
        END
    }

    record Token(Kind kind, String text) {}

    private static final Pattern OPENING = Pattern.compile("\\{([{%#])(-?)");
    private static final Pattern IN_TAG =
            Pattern.compile("(?<string>'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\")"
                    + "|(?<number>(?<=\\.)\\d++|0[xX]\\p{XDigit}{1,15}+|0[bB][01]{1,63}+|\\d++(?:\\.\\d++)?+(?:[eE][+-]?\\d++)?+)"
                    + "|(?<name>[\\p{L}_][\\p{L}\\d_]*+)"
                    + "|\\*\\*|//|[=!<>]=|[-+*/%~|.,:=<>()\\[\\]{}]");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(u\\p{XDigit}{4}|.)");

    private final String source;
    private final List<Token> tokens = new ArrayList<>();
    private int next;
    private int depth;

    Tokens(String source) {
        this.source = source;
        Matcher opening = OPENING.matcher(source);
        int at = 0;
        while (opening.find(at)) {
            String before = source.substring(at, opening.start());
            addText(opening.group(2).isEmpty() ? before : before.stripTrailing());
            at = switch (opening.group(1)) {
                case "{" -> scanTag(opening.end(), "{{", "}}");
                case "%" -> scanTag(opening.end(), "{%", "%}");
                default -> skipComment(opening.end());
            };
        }
        addText(source.substring(at));
        tokens.add(new Token(Kind.END, ""));
    }

    private int scanTag(int from, String open, String close) {
        add(Kind.SYMBOL, open);
        Matcher matcher = IN_TAG.matcher(source).useTransparentBounds(true);
        int braces = 0;
        for (int at = skipSpace(from); at < source.length(); at = skipSpace(matcher.end())) {
            boolean trims = source.startsWith("-" + close, at);
            if (braces == 0 && (trims || source.startsWith(close, at))) {
                add(Kind.SYMBOL, close);
                return trims ? skipSpace(at + 3) : at + 2;
            }
            if (!matcher.region(at, source.length()).lookingAt()) {
                throw new TemplateException("unexpected " + quote(source.substring(at, at + 1)));
            }
            String text = matcher.group();
            if (matcher.group("string") != null) {
                add(Kind.STRING, unescape(text.substring(1, text.length() - 1)));
            } else if (matcher.group("number") != null) {
                add(Kind.NUMBER, text);
            } else {
                add(matcher.group("name") != null ? Kind.NAME : Kind.SYMBOL, text);
                braces += text.equals("{") ? 1 : text.equals("}") ? -1 : 0;
            }
        }
        throw new TemplateException(open + " is never closed");
    }

    private int skipComment(int from) {
        int end = source.indexOf("#}", from);
        if (end < 0) {
            throw new TemplateException("{# is never closed");
        }
        return end + 2;
    }

    private int skipSpace(int from) {
        int at = from;
        while (at < source.length() && Character.isWhitespace(source.charAt(at))) {
            at++;
        }
        return at;
    }

    private static String unescape(String text) {
        return ESCAPE.matcher(text).replaceAll(match -> {
            String code = match.group(1);
            return Matcher.quoteReplacement(
                    switch (code) {
                        case "n" -> "\n";
                        case "r" -> "\r";
                        case "t" -> "\t";
                        case "\\", "'", "\"" -> code;
                        default ->
                            code.length() > 1
                                    ? Character.toString(Integer.parseInt(code.substring(1), 16))
                                    : match.group();
                    });
        });
    }

    private void addText(String text) {
        if (!text.isEmpty()) {
            add(Kind.TEXT, text);
        }
    }

    private void add(Kind kind, String text) {
        if (tokens.size() == MAX_TOKENS) {
            throw new TemplateException("it has more than " + MAX_TOKENS + " words and symbols");
        }
        tokens.add(new Token(kind, text));
    }

    Token peek() {
        return tokens.get(next);
    }

    Token take() {
        if (peek().kind() == Kind.END) {
            throw unexpected();
        }
        return tokens.get(next++);
    }

    boolean hasAnyOf(Set<String> texts) {
        return tokens.stream().anyMatch(token -> texts.contains(token.text()));
    }

    /** Whether the token that many ahead, or behind if negative, is this word or symbol. */
    boolean has(int ahead, String text) {
        Token token = tokens.get(Math.max(0, Math.min(next + ahead, tokens.size() - 1)));
        return (token.kind() == Kind.NAME || token.kind() == Kind.SYMBOL)
                && token.text().equals(text);
    }

    /** Moves past these words or symbols, if all of them come next. */
    boolean accept(String... texts) {
        for (int i = 0; i < texts.length; i++) {
            if (!has(i, texts[i])) {
                return false;
            }
        }
        next += texts.length;
        return true;
    }

    void expect(String... texts) {
        if (!accept(texts)) {
            throw unexpected();
        }
    }

    /** Moves to the next element of a list that commas separate, or past its end. */
    boolean hasAnother(boolean first, String close) {
        if (accept(close) || (!first && accept(",", close))) {
            return false;
        }
        if (!first) {
            expect(",");
        }
        return true;
    }

    String name() {
        if (peek().kind() != Kind.NAME) {
            throw unexpected();
        }
        return take().text();
    }

    void descend() {
        if (++depth > MAX_DEPTH) {
            throw new TemplateException("it is nested more than " + MAX_DEPTH + " deep");
        }
    }

    void ascend() {
        depth--;
    }

    TemplateException unexpected() {
        return new TemplateException(
                peek().kind() == Kind.END ? "it ends too soon" : "unexpected " + quote(peek().text()));
    }
}
