package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The names that one level of a query, or one lambda, gives a meaning. */
final class NameScope {
    /** DuckDB makes such names up for expressions, and for columns that would share one. */
    private static final Pattern MADE_UP = Pattern.compile("col\\d+|.*_\\d+|.*[^\\w].*|\\d+", Pattern.DOTALL);

    private record NamedSource(String name, SizedRelation relation) {}

    private final @Nullable NameScope outer;
    private final double repeats;
    private final List<NamedSource> sources = new ArrayList<>();
    private final Map<String, Attribute> aliases = new HashMap<>();
    private final Map<String, SizedRelation> commonTables = new HashMap<>();
    private final Set<Integer> usedSources = new HashSet<>();
    private Supplier<String> with = () -> "";
    private boolean looksOutward;
    private double unnested = 1;

    /** @param repeats for how many rows of the outer levels it is worked out */
    NameScope(@Nullable NameScope outer, double repeats) {
        this.outer = outer;
        this.repeats = repeats;
    }

    NameScope inner() {
        return new NameScope(this, repeats);
    }

    double repeats() {
        return repeats;
    }

    void add(String name, SizedRelation relation) {
        sources.add(new NamedSource(name, relation));
    }

    void alias(Attribute item) {
        aliases.put(item.name(), item);
    }

    void forgetAliases() {
        aliases.clear();
    }

    void define(String name, SizedRelation relation) {
        commonTables.put(name, relation);
    }

    @Nullable
    SizedRelation commonTable(String name) {
        SizedRelation own = commonTables.get(name);
        return own != null || outer == null ? own : outer.commonTable(name);
    }

    void beginsWith(Supplier<String> clause) {
        with = clause;
    }

    /** The query, under each WITH that holds here. */
    String underItsWith(String query) {
        String clause = with.get();
        String whole = clause.isEmpty() ? query : clause + " SELECT * FROM (" + query + ")";
        return outer == null ? whole : outer.underItsWith(whole);
    }

    /** Of all its sources, joined without a condition. */
    double joinedRows() {
        return rowsOf(IntStream.range(0, sources.size()).boxed().toList());
    }

    /** Of the sources whose names the work uses. */
    double rowsUsedBy(Runnable work) {
        usedSources.clear();
        work.run();
        return rowsOf(usedSources);
    }

    private double rowsOf(Collection<Integer> indexes) {
        return indexes.stream()
                .mapToDouble(i -> sources.get(i).relation().rows())
                .reduce(1, RowContext::times);
    }

    /** Whether a name was found only beyond it. */
    boolean looksOutward() {
        return looksOutward;
    }

    /** How many rows the unnests of its select list make of one. */
    double unnested() {
        return unnested;
    }

    void unnested(double rows) {
        unnested = rows;
    }

    /**
     * All that the name may stand for. It is empty for a word that is no name, such as a keyword.
     *
     * @param table null if the name is not qualified
     * @param joined the rows among which it is used
     */
    List<Attribute> find(@Nullable String table, String name, double joined) {
        List<Attribute> sure = new ArrayList<>();
        List<Attribute> possible = new ArrayList<>();
        boolean madeUp = MADE_UP.matcher(name).matches();
        for (int i = 0; i < sources.size(); i++) {
            NamedSource source = sources.get(i);
            if (table == null || table.equals(source.name())) {
                int before = sure.size() + possible.size();
                double times = joined / source.relation().rows();
                for (Attribute column : source.relation().columns()) {
                    if (column.name().equals(name)) {
                        sure.add(column.sized(column.size().repeated(times)));
                    } else if (madeUp && !column.isStored()) {
                        possible.add(new Attribute("", column.size().repeated(times)));
                    }
                }
                ValueSize others = source.relation().others();
                ValueSize field = others == null ? null : others.anywhere(name);
                if (field != null) {
                    possible.add(new Attribute("", field.repeated(times)));
                }
                if (sure.size() + possible.size() > before) {
                    usedSources.add(i);
                }
            }
        }
        Attribute alias = table == null ? aliases.get(name) : null;
        if (alias != null) {
            ValueSize size = alias.size().repeated(joined / joinedRows());
            // A column of that name comes first, except where nothing is worked out again.
            sure.add(sure.isEmpty() ? alias.sized(size) : new Attribute("", size));
        }
        if (sure.isEmpty() && outer != null) {
            List<Attribute> beyond = outer.find(table, name, joined);
            looksOutward |= !beyond.isEmpty();
            possible.addAll(beyond);
        }
        return sure.isEmpty() ? possible : sure;
    }

    /** The columns of one source, or of all on this level. It is null if there is no such source. */
    @Nullable
    SizedRelation star(@Nullable String table, double joined) {
        SizedRelation all = null;
        for (int i = 0; i < sources.size(); i++) {
            NamedSource source = sources.get(i);
            if (table == null || table.equals(source.name())) {
                usedSources.add(i);
                SizedRelation own = source.relation()
                        .mapped(size -> size.repeated(joined / source.relation().rows()));
                all = all == null ? own : all.union(own, true);
            }
        }
        if (all == null && table != null && outer != null) {
            all = outer.star(table, joined);
            looksOutward |= all != null;
        }
        return all;
    }
}
