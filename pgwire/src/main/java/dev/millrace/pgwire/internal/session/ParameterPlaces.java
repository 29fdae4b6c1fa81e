package dev.millrace.pgwire.internal.session;

import dev.millrace.core.internal.query.ValueType;
import dev.millrace.pgwire.internal.catalog.Translation;
import dev.millrace.pgwire.internal.syntax.Lexeme;
import dev.millrace.pgwire.internal.types.ParameterLiterals;
import dev.millrace.pgwire.internal.wire.PgError;
import dev.millrace.pgwire.internal.wire.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Asks DuckDB which types one statement wants where its parameters stand. That may wait for a turn. */
final class ParameterPlaces {
    /** Some places take only a constant. If the statement itself is wrong, running it says so. */
    private static final Set<SqlState> CANNOT_TELL =
            Set.of(SqlState.MEANINGLESS, SqlState.SYNTAX_ERROR, SqlState.NO_SUCH_PARAMETER);

    private final SessionQueries queries;
    private final Function<List<Lexeme>, Translation> statement;

    /** @param statement makes the query from its arguments */
    ParameterPlaces(SessionQueries queries, Function<List<Lexeme>, Translation> statement) {
        this.queries = queries;
        this.statement = statement;
    }

    /** Of the parameters at these indexes, when the others have those arguments. */
    List<ValueType> of(List<Integer> open, List<Lexeme> others) {
        List<Lexeme> arguments = new ArrayList<>(others);
        for (int i = 0; i < open.size(); i++) {
            arguments.set(open.get(i), Lexeme.sql("$" + (i + 1)));
        }
        List<ValueType> places = queries.parameters(statement.apply(arguments));
        if (places.size() != open.size()) {
            throw SqlState.NO_SUCH_PARAMETER.error("a parameter that the statement does not use needs a type");
        }
        return places;
    }

    /**
     * Makes a decimal of each fraction that DuckDB would round. It asks use by use, since DuckDB names no type for the
     * parameter of {@code $1 IS NULL OR n > $1}.
     *
     * @param apart the same statement, {@linkplain Translation#numberedApart numbered apart} with these origins
     */
    List<Lexeme> withFractionsKept(List<Lexeme> given, ParameterPlaces apart, List<Integer> origins) {
        List<Lexeme> arguments = new ArrayList<>(given);
        List<Lexeme> byUse = origins.stream().map(given::get).toList();
        List<Integer> uses = fractionsAmong(byUse);
        List<ValueType> places = apart.ifKnown(uses, byUse);
        for (int i = 0; i < places.size(); i++) {
            // One use that has no type keeps DuckDB from telling that of the others.
            boolean askAgain = places.get(i).kind() == ValueType.Kind.UNKNOWN && uses.size() > 1;
            for (ValueType place : askAgain ? apart.ifKnown(List.of(uses.get(i)), byUse) : List.of(places.get(i))) {
                place(arguments, origins.get(uses.get(i)), place);
            }
        }
        if (places.isEmpty()) {
            // An expression in GROUP BY must be the very one that is selected.
            List<Integer> fractions = fractionsAmong(given);
            List<ValueType> shared = ifKnown(fractions, given);
            for (int i = 0; i < shared.size(); i++) {
                place(arguments, fractions.get(i), shared.get(i));
            }
        }
        return arguments;
    }

    private static List<Integer> fractionsAmong(List<Lexeme> arguments) {
        return IntStream.range(0, arguments.size())
                .filter(i -> ParameterLiterals.isLooseFraction(arguments.get(i)))
                .boxed()
                .toList();
    }

    private static void place(List<Lexeme> arguments, int index, ValueType place) {
        if (arguments.get(index).isString()) {
            arguments.set(index, ParameterLiterals.placed(arguments.get(index), place));
        }
    }

    private List<ValueType> ifKnown(List<Integer> open, List<Lexeme> others) {
        try {
            return of(open, others);
        } catch (PgError e) {
            if (CANNOT_TELL.contains(e.state())) {
                return List.of();
            }
            throw e;
        }
    }
}
