package dev.millrace.databases.duckdb.internal;

import static dev.millrace.sql.internal.template.FastPathContract.PLAIN;
import static dev.millrace.sql.internal.template.FastPathContract.UNKEYED;

import dev.millrace.sql.internal.DatabaseContract;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.TestedDatabase;
import dev.millrace.sql.internal.template.FastPathContract;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DuckContractTest extends DatabaseContract {
    private static final TestedDatabase DUCKDB = new TestedDatabase(
            () -> TestDestination.inFile("duckdb"),
            "json",
            Set.of(
                    TestedDatabase.Trait.MERGE,
                    TestedDatabase.Trait.SCHEMAS,
                    TestedDatabase.Trait.STRICT_FUNCTIONS,
                    TestedDatabase.Trait.TIME_ZONES,
                    TestedDatabase.Trait.VIRTUAL_COLUMNS));

    DuckContractTest() {
        super(DUCKDB);
    }

    static List<FastPathContract.Case> cases() {
        String sequence = "CREATE SEQUENCE s";
        String twoDefaults =
                "CREATE TABLE t (k integer, v integer, a bigint DEFAULT nextval('s'), b bigint DEFAULT nextval('s'))";
        String expressions = "INSERT INTO t (k, v) VALUES (${payload.k} * 2, coalesce(${payload.v}, 5)) -- end";
        return List.of(
                FastPathContract.of(
                        "defaults",
                        PLAIN,
                        sequence,
                        "CREATE TABLE t (n bigint DEFAULT nextval('s'), k integer, v integer, d text DEFAULT 'd', g AS (k + v))"),
                FastPathContract.of("two defaults from one sequence", PLAIN, sequence, twoDefaults),
                FastPathContract.of("expressions beside those defaults", expressions, sequence, twoDefaults),
                FastPathContract.of("expressions", expressions, UNKEYED),
                FastPathContract.of(
                        "macro that reads the table",
                        "INSERT INTO t VALUES (${payload.k}, so_far())",
                        UNKEYED,
                        "CREATE MACRO so_far() AS (SELECT count(*) FROM t)"),
                FastPathContract.of(
                        "reference to a later row",
                        "INSERT INTO t VALUES (${id}, ${payload.v})",
                        "CREATE TABLE t (k integer PRIMARY KEY, v integer REFERENCES t (k))"));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aBatchLeavesWhatOneByOneWould(FastPathContract.Case test) {
        FastPathContract.assertBatchedAsOneByOne(DUCKDB, test);
    }
}
