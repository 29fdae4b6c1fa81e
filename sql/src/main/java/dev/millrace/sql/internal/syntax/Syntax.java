package dev.millrace.sql.internal.syntax;

import java.util.List;
import java.util.Set;

/**
 * How one database writes quotes, comments and parameters, which decide where its statements can be split.
 *
 * @param lineComments what opens a comment that runs to one of {@code lineEnds}
 * @param parameterMarks the symbols that would make a parameter of the database's own
 */
public record Syntax(
        List<Quote> quotes,
        List<String> lineComments,
        String lineEnds,
        List<String> parameterMarks,
        Set<Extra> extras) {

    /** Inside it, a doubled {@code close} stands for one. The case of {@code open} does not matter. */
    public record Quote(Token.Kind kind, String open, char close, boolean backslashEscapes) {
        public static final Quote STRING = new Quote(Token.Kind.STRING, "'", '\'', false);
        public static final Quote ESCAPE_STRING = new Quote(Token.Kind.STRING, "e'", '\'', true);
        public static final Quote NAME = new Quote(Token.Kind.QUOTED_NAME, "\"", '"', false);
    }

    public enum Extra {
        DOLLAR_QUOTES,
        NESTED_COMMENTS,
        /** JSON operators with a question mark, which the driver takes doubled. */
        QUESTION_OPERATORS
    }

    public boolean has(Extra extra) {
        return extras.contains(extra);
    }
}
