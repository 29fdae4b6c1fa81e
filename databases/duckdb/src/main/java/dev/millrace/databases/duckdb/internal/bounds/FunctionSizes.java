package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.sql.internal.database.Session;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How large a result each of DuckDB's functions can have. One that is named nowhere here, and does not return a number or
 * the like, has no known bound. So a function that a later DuckDB adds is refused until someone has looked at it.
 */
final class FunctionSizes {
    static final Pattern FIXED_TYPE =
            Pattern.compile("(?i)BOOL(EAN)?|U?(TINY|SMALL|BIG|HUGE)?INT(EGER|\\d+)?|FLOAT\\d?|REAL"
                    + "|DOUBLE|DECIMAL|NUMERIC|DATE|TIME(STAMP)?(TZ|_[A-Z]+| WITH TIME ZONE)?|INTERVAL|UUID");

    enum Kind {
        /** A number, a time or a short text. */
        SMALL,
        /** One of its arguments, or a part of one, with no copy. */
        CHOICE,
        /** At most {@link #growth} times its arguments. */
        COPY,
        /** It keeps the values of all rows, and returns one. */
        RANKING,
        /** It returns the values of all rows. */
        GATHERING,
        /** Its size depends on the values of its arguments. */
        BUILDER,
        UNKNOWN
    }

    private static final Set<String> SMALL = words("""
            count count_star count_if countif sum fsum avg mean product stddev stddev_pop stddev_samp variance var_pop var_samp
            corr covar_pop covar_samp regr_slope regr_intercept regr_r2 bool_and bool_or bit_and bit_or bit_xor
            approx_count_distinct approx_quantile row_number rank dense_rank percent_rank cume_dist ntile md5 sha1 sha256
            chr dayname monthname typeof date_part datepart json_array_length json_exists json_type format_bytes xor
            round_even fdiv fmod date_add days_in_month ago weighted_avg geomean list_sum list_avg list_count list_median
            list_product list_stddev_samp list_stddev_pop list_bool_and list_bool_or version""");
    private static final Set<String> CHOICE = words("""
            min max first last any_value arbitrary arg_min arg_max arg_min_null arg_max_null argmin argmax min_by max_by lag
            lead first_value last_value nth_value greatest least nullif error struct_extract filter""");
    private static final Set<String> RANKING = words("median mode mad quantile quantile_cont quantile_disc");
    private static final Set<String> GATHERING =
            words("list array array_agg string_agg listagg group_concat json_group_array json_group_object");
    private static final Set<String> BUILDERS = words("""
            repeat lpad rpad bitstring list_resize array_resize range generate_series replace regexp_replace printf format
            concat_ws array_to_string unnest json_each from_json from_json_strict json_transform json_transform_strict
            json_extract json_extract_path json_extract_string json_extract_path_text json_value""");

    /** Macros, whose arguments DuckDB copies while it plans. */
    private static final Set<String> REPEATING =
            words("nullif split_part round_even fdiv fmod weighted_avg array_to_string");

    private static final Map<String, Integer> GROWTH = growths(Map.of(
            1, """
                    concat lower lcase upper ucase left right substr substring trim ltrim rtrim reverse strip_accents decode
                    encode from_base64 unhex from_hex url_decode regexp_extract json json_merge_patch list_extract list_element
                    array_extract list_slice array_slice list_sort array_sort list_reverse_sort list_reverse list_distinct
                    list_concat list_cat array_concat list_append array_append list_prepend list_min list_max list_first
                    list_last flatten map_extract map_extract_value element_at map_keys map_values struct_pack struct_insert row""",
            2, """
                    base64 to_base64 hex to_hex to_json json_quote json_object json_array row_to_json array_to_json list_value
                    list_pack array_value map regexp_escape to_base""",
            4, "url_encode nfc_normalize translate json_keys split_part",
            16, """
                    strftime bin to_binary split str_split string_split string_to_array string_split_regex str_split_regex
                    regexp_split_to_array regexp_extract_all"""));

    /** It returns a number, from a table of the product of two lengths. */
    private static final String QUADRATIC = "damerau_levenshtein";

    private static volatile @Nullable FunctionSizes loaded;

    private final Set<String> functions = new HashSet<>();
    private final Set<String> ofFixedSize = new HashSet<>();
    private final Set<String> reserved = new HashSet<>();
    private final Set<String> keywordsAndTypes = new HashSet<>();

    private FunctionSizes(Session session) throws SQLException {
        Set<String> others = new HashSet<>(Set.of(QUADRATIC));
        session.scan("""
                SELECT lower(function_name), function_type, coalesce(return_type, '') FROM duckdb_functions() WHERE internal
                UNION ALL SELECT keyword_name, keyword_category, NULL FROM duckdb_keywords()
                UNION ALL SELECT lower(type_name), 'type', NULL FROM duckdb_types() WHERE internal""", 1000, row -> {
            String name = row.getString(1);
            String type = row.getString(3);
            if (type != null) {
                functions.add(name);
                boolean fixed = row.getString(2).equals("scalar")
                        && FIXED_TYPE.matcher(type).matches();
                (fixed ? ofFixedSize : others).add(name);
            } else {
                keywordsAndTypes.add(name);
                if (row.getString(2).equals("reserved")) {
                    reserved.add(name);
                }
            }
        });
        ofFixedSize.removeAll(others);
    }

    /** They are the same for every database. */
    static FunctionSizes of(Session session) throws SQLException {
        FunctionSizes sizes = loaded;
        if (sizes == null) {
            sizes = new FunctionSizes(session);
            loaded = sizes;
        }
        return sizes;
    }

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }

    private static Map<String, Integer> growths(Map<Integer, String> lists) {
        Map<String, Integer> growths = new HashMap<>();
        lists.forEach((growth, names) -> words(names).forEach(name -> growths.put(name, growth)));
        return Map.copyOf(growths);
    }

    /** Null if DuckDB has no such function, so that the word is a keyword, a type or a user's own. */
    @Nullable
    Kind kindOf(String name) {
        if (SMALL.contains(name)) {
            return Kind.SMALL;
        } else if (CHOICE.contains(name)) {
            return Kind.CHOICE;
        } else if (GROWTH.containsKey(name)) {
            return Kind.COPY;
        } else if (RANKING.contains(name)) {
            return Kind.RANKING;
        } else if (GATHERING.contains(name)) {
            return Kind.GATHERING;
        } else if (BUILDERS.contains(name)) {
            return Kind.BUILDER;
        }
        return ofFixedSize.contains(name) ? Kind.SMALL : functions.contains(name) ? Kind.UNKNOWN : null;
    }

    static int growth(String name) {
        return GROWTH.getOrDefault(name, 1);
    }

    static boolean repeatsItsArguments(String name) {
        return REPEATING.contains(name);
    }

    boolean isReserved(String word) {
        return reserved.contains(word);
    }

    boolean isKeywordOrType(String word) {
        return keywordsAndTypes.contains(word);
    }
}
