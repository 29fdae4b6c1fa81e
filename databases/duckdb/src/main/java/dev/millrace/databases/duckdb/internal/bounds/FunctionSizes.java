package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.sql.internal.database.Session;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How large a result each of DuckDB's functions can have. Most return a number or the like, which DuckDB itself says, or a few
 * times their arguments. A test fails when a later DuckDB has one that is named nowhere here.
 */
final class FunctionSizes {
    static final Pattern FIXED_TYPE =
            Pattern.compile("(?i)BOOL(EAN)?|U?(TINY|SMALL|BIG|HUGE)?INT(EGER|\\d+)?|FLOAT\\d?|REAL"
                    + "|DOUBLE|DECIMAL|NUMERIC|DATE|TIME(STAMP)?(TZ|_[A-Z]+| WITH TIME ZONE)?|INTERVAL|UUID");

    static final Set<String> UNNESTING = words("unnest unlist generate_subscripts regexp_split_to_table");

    enum Kind {
        /** A number, a time or a word. */
        SMALL,
        /** A line or so, whatever its arguments are. */
        SHORT,
        /** One of its arguments, with no copy. */
        CHOICE,
        /** At most {@link #growth} times its arguments. */
        COPY,
        /** It keeps the values of all rows, and returns one. */
        RANKING,
        /** It returns the values of all rows. */
        GATHERING,
        /** It makes a row of each element. */
        ROWS,
        LAMBDA,
        /** It has a rule of its own, because it can amplify or because its parts are worth following. */
        RULED,
        /** Nothing in the statement says how much it takes. */
        UNBOUNDED,
        UNCLASSIFIED
    }

    private static final Map<String, Kind> KINDS = byName(Map.of(
            Kind.SMALL, """
                    sum approx_quantile bit_and bit_or bit_xor md5 md5_number_lower md5_number_upper dayname monthname date_part
                    datepart json_array_length json_exists json_type format_bytes formatreadabledecimalsize formatreadablesize
                    round_even roundbankers fdiv fmod date_add days_in_month ago weighted_avg wavg geomean geometric_mean
                    list_sum list_avg list_count list_median list_mad list_product list_stddev_samp list_stddev_pop list_var_pop
                    list_var_samp list_sem list_skewness list_kurtosis list_kurtosis_pop list_entropy list_bool_and list_bool_or
                    list_bit_and list_bit_or list_bit_xor list_approx_count_distinct map_contains_entry map_contains_value
                    enum_code setseed sleep_ms write_log vector_type version get_block_size map_to_pg_oid error subtract
                    current_role current_user session_user user col_description obj_description shobj_description""",
            Kind.SHORT, """
                    bar typeof get_type make_type alias stats current_setting getvariable current_catalog current_database
                    current_query current_schema current_schemas enum_first enum_last enum_range enum_range_boundary format_type
                    format_pg_type union_tag variant_typeof st_crs struct_keys""",
            Kind.CHOICE, """
                    min max first last any_value arbitrary arg_min arg_max arg_min_null arg_max_null arg_min_nulls_last
                    arg_max_nulls_last argmin argmax min_by max_by lag lead first_value last_value nth_value fill greatest least
                    nullif constant_or_null""",
            Kind.RANKING, """
                    median mode mad entropy quantile quantile_cont quantile_disc reservoir_quantile percentile_cont
                    percentile_disc""",
            Kind.GATHERING, """
                    list array_agg string_agg listagg group_concat json_group_array json_group_object json_group_structure
                    histogram histogram_exact approx_top_k""",
            Kind.ROWS, String.join(" ", UNNESTING),
            Kind.LAMBDA, """
                    apply array_apply list_apply array_transform list_transform filter array_filter list_filter reduce
                    array_reduce list_reduce""",
            Kind.RULED, """
                    repeat lpad rpad bitstring list_resize array_resize equi_width_bins range generate_series replace
                    regexp_replace printf format concat concat_ws list_concat list_cat array_concat array_cat array_to_string
                    array_to_string_comma_default aggregate list_aggr list_aggregate array_aggr array_aggregate from_json
                    from_json_strict json_transform json_transform_strict json_extract json_extract_path json_extract_string
                    json_extract_path_text json_value json_pretty json_keys map_keys map_values map_entries split str_split
                    string_split string_to_array string_split_regex str_split_regex regexp_split_to_array parse_path split_part
                    left right substr substring trim ltrim rtrim decode encode regexp_extract regexp_extract_all chr sha1 sha256
                    list_value list_pack array_value row struct_pack list_extract list_element array_extract struct_extract
                    struct_extract_at map_extract_value list_min list_max list_first list_last list_any_value list_mode
                    list_select array_select list_zip array_zip flatten damerau_levenshtein
                    json list_slice array_slice list_sort array_sort list_reverse_sort array_reverse_sort list_reverse
                    array_reverse list_distinct array_distinct list_intersect array_intersect list_where array_where
                    array_pop_back array_pop_front""",
            Kind.UNBOUNDED, "json_serialize_sql json_serialize_plan json_deserialize_sql bitstring_agg"));

    private static final Map<String, Integer> GROWTH = byName(Map.of(
            1, """
                    lower lcase upper ucase reverse strip_accents from_base64 unhex from_hex unbin from_binary url_decode
                    left_grapheme right_grapheme substring_grapheme parse_dirname parse_dirpath parse_filename json_merge_patch
                    list_append array_append list_prepend array_prepend array_push_back array_push_front array_cross_product
                    list_grade_up array_grade_up grade_up map_extract element_at map_concat map_from_entries struct_insert
                    struct_update struct_concat struct_values remap_struct union_extract union_value unpivot_list switch add xor
                    set_bit combine finalize variant_extract variant_normalize st_asbinary st_aswkb st_geomfromwkb st_setcrs""",
            2, """
                    base64 to_base64 hex to_hex to_json json_quote json_object json_array row_to_json array_to_json map
                    regexp_escape to_base list_string_agg list_histogram json_group_array json_group_object""",
            4, "url_encode nfc_normalize translate st_astext st_aswkt",
            8, """
                    bin to_binary json_structure json_group_structure create_sort_key icu_sort_key cast_to_type replace_type
                    variant_bytes_to_variant variant_to_parquet_variant parse_duckdb_log_message icu_collate""",
            16, "strftime"));

    /** For PostgreSQL's clients, and next to constant. */
    private static final Pattern OF_POSTGRES = Pattern.compile("(pg|has|inet)_.*");

    private static final Pattern OPERATOR_OR_COLLATION = Pattern.compile("\\W+|__internal_.*|icu_collate_.*");
    private static final Set<String> AGGREGATE_MACROS = words("""
            geomean geometric_mean wavg weighted_avg json_group_array json_group_object json_group_structure percentile_cont
            percentile_disc""");

    /** Macros, whose arguments DuckDB copies while it plans. */
    private static final Map<String, Integer> COPIES = byName(Map.of(
            2,
                    "nullif weighted_avg wavg array_to_string array_to_string_comma_default array_pop_back fmod json_group_array",
            3, "split_part round_even roundbankers json_group_object"));

    private static volatile @Nullable FunctionSizes loaded;

    private final Set<String> functions = new HashSet<>();
    private final Set<String> aggregates = new HashSet<>(AGGREGATE_MACROS);
    private final Set<String> ofFixedSize = new HashSet<>();
    private final Set<String> reserved = new HashSet<>();
    private final Set<String> keywordsAndTypes = new HashSet<>();

    private FunctionSizes(Session session) throws SQLException {
        Set<String> others = new HashSet<>();
        session.scan("""
                SELECT lower(function_name), function_type, coalesce(return_type, '') FROM duckdb_functions()
                  WHERE internal AND function_type IN ('scalar', 'aggregate', 'macro')
                UNION ALL SELECT keyword_name, keyword_category, NULL FROM duckdb_keywords()
                UNION ALL SELECT lower(type_name), 'type', NULL FROM duckdb_types() WHERE internal""", 1000, row -> {
            String name = row.getString(1);
            String type = row.getString(3);
            if (type != null) {
                functions.add(name);
                (FIXED_TYPE.matcher(type).matches() ? ofFixedSize : others).add(name);
                if (row.getString(2).equals("aggregate")) {
                    aggregates.add(name);
                }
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

    private static <T> Map<String, T> byName(Map<T, String> lists) {
        return lists.entrySet().stream()
                .flatMap(list -> words(list.getValue()).stream().map(name -> Map.entry(name, list.getKey())))
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Null if DuckDB has no such function, so that the word is a keyword, a type or a user's own. */
    @Nullable
    Kind kindOf(String name) {
        Kind kind = KINDS.get(name);
        if (kind != null || !functions.contains(name)) {
            return kind;
        } else if (ofFixedSize.contains(name) || OF_POSTGRES.matcher(name).matches()) {
            return Kind.SMALL;
        }
        return GROWTH.containsKey(name) || OPERATOR_OR_COLLATION.matcher(name).matches()
                ? Kind.COPY
                : Kind.UNCLASSIFIED;
    }

    /** Of all that an expression can call. */
    Set<String> names() {
        return functions;
    }

    static int growth(String name) {
        return GROWTH.getOrDefault(name.startsWith("icu_collate_") ? "icu_collate" : name, 1);
    }

    static int copiesOfArguments(String name) {
        return COPIES.getOrDefault(name, 1);
    }

    boolean isAggregate(String name) {
        return aggregates.contains(name);
    }

    boolean isReserved(String word) {
        return reserved.contains(word);
    }

    boolean isKeywordOrType(String word) {
        return keywordsAndTypes.contains(word);
    }
}
