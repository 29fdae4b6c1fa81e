package dev.millrace.pgwire.internal;

import static dev.millrace.pgwire.internal.TestedPort.SHARED;
import static dev.millrace.pgwire.internal.TestedPort.rows;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Repository;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Replays what Grafana's PostgreSQL data source sends, as read from its postgresMetaQuery.ts and macros.go. */
class GrafanaTest {
    private static final String ON_THE_PATH = """
            quote_ident(table_schema) IN (SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
            FROM generate_series(array_lower(string_to_array(current_setting('search_path'),','),1),
              array_upper(string_to_array(current_setting('search_path'),','),1)) as i,
              string_to_array(current_setting('search_path'),',') s)""";

    private static Connection connect() throws SQLException {
        return SHARED.connect("preferQueryMode=simple", "options=-c%20extra_float_digits=2");
    }

    @Test
    void savingTheDataSourcePingsAndAsksForVersions() throws SQLException {
        try (Connection grafana = connect()) {
            assertThat(rows(grafana, "-- ping")).isEmpty();
            assertThat(rows(grafana, "SELECT current_setting('server_version_num')::int/100 as version"))
                    .containsExactly("1500");
            assertThat(rows(grafana, "SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'"))
                    .isEmpty();
        }
    }

    @Test
    void theQueryBuilderListsTablesAndColumns() throws SQLException {
        String columns = """
                SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
                WHERE CASE WHEN array_length(parse_ident('%1$s'),1) = 2
                  THEN quote_ident(table_schema) = (parse_ident('%1$s'))[1] AND quote_ident(table_name) = (parse_ident('%1$s'))[2]
                  ELSE quote_ident(table_name) = '%1$s' AND %2$s END""";
        try (Connection grafana = connect()) {
            assertThat(rows(grafana, """
                            SELECT CASE WHEN %1$s THEN quote_ident(table_name)
                              ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
                            FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('information_schema', 'pg_catalog')
                            ORDER BY CASE WHEN %1$s THEN 0 ELSE 1 END, 1""".formatted(ON_THE_PATH)))
                    .containsExactly(
                            "client_events",
                            "kinds",
                            "large_rooms",
                            "messages",
                            "readings",
                            "room_heaters",
                            "rooms",
                            "plant.\"Öl-Stand\"");
            for (String table : List.of("readings", "public.readings")) {
                assertThat(rows(grafana, columns.formatted(table, ON_THE_PATH)))
                        .contains("\"time\"|timestamp with time zone", "device|text", "value|double precision")
                        .hasSize(7);
            }
        }
    }

    private static String expanded(String sql) {
        return sql.replace(
                        "$__timeFilter(time)",
                        "time BETWEEN '2026-01-01T00:00:00Z' AND '2026-01-01T01:59:59.123456789Z'")
                .replace(
                        "$__timeGroupAlias(time, $__interval)", "floor(extract(epoch from time)/3600)*3600 AS \"time\"")
                .replace("${device:sqlstring}", "'Küche','O''Brien'")
                .replace("${entity:sqlstring}", "'temperature'");
    }

    @Test
    void theShippedDashboardsPanelsAllAnswerAtOnce() throws Exception {
        JsonNode dashboard =
                JsonMapper.shared().readTree(Repository.root().resolve("dist/src/archive/share/grafana-readings.json"));
        List<String> queries = new ArrayList<>(dashboard.findValuesAsString("rawSql"));
        dashboard.findValuesAsString("query").stream()
                .filter(query -> query.startsWith("SELECT"))
                .forEach(queries::add);
        List<List<String>> expected = List.of(
                List.of("2"),
                List.of("120"),
                List.of(
                        "Küche|temperature|118|°C|null|2026-01-01 01:58:00+00",
                        "O'Brien|temperature|119|°C|null|2026-01-01 01:59:00+00"),
                List.of(
                        "1767225600|Küche (°C)|29",
                        "1767225600|O'Brien (°C)|30",
                        "1767229200|Küche (°C)|89",
                        "1767229200|O'Brien (°C)|90"),
                List.of("Küche", "O'Brien"),
                List.of("temperature"));
        assertThat(queries).hasSameSizeAs(expected);

        List<Callable<List<String>>> panels = IntStream.range(0, 20)
                .<Callable<List<String>>>mapToObj(panel -> () -> {
                    try (Connection grafana = connect()) {
                        rows(grafana, "SET TIME ZONE UTC");
                        return rows(grafana, expanded(queries.get(panel % queries.size())));
                    }
                })
                .toList();
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<List<String>>> answers = threads.invokeAll(panels);
        threads.shutdown();
        for (int panel = 0; panel < answers.size(); panel++) {
            assertThat(answers.get(panel).get())
                    .containsExactlyInAnyOrderElementsOf(expected.get(panel % expected.size()));
        }
    }
}
