package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Statements by which users tidy their tables, none of which the bounds may refuse. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OrdinaryWritesTest {
    private EmbeddedDatabase database;

    @BeforeAll
    void open(@TempDir Path directory) {
        database = EmbeddedDatabase.open(directory, new EmbeddedSettings(128 << 20, 1, 0));
        database.write("""
                CREATE TABLE climate AS SELECT i, 'd' || (i % 10) AS device, (i % 30)::DOUBLE AS celsius, ['a', 'b'] AS tags,
                  '' AS note, '{"v": 1}' AS doc FROM range(20000) r(i)""");
        database.write(
                "UPDATE climate SET doc = '{\"v\": 1, \"image\": \"' || repeat('x', 1000000) || '\"}' WHERE i = 0");
        database.write(
                "CREATE TABLE devices AS SELECT 'd' || i AS device, '' AS note, 0.0::DOUBLE AS typical FROM range(10) r(i)");
    }

    @AfterAll
    void close() {
        database.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '`', textBlock = """
            20000 ¦ UPDATE climate SET note = doc->>'v'
            20000 ¦ UPDATE climate SET note = repeat('#', (celsius / 2)::INT)
            20000 ¦ UPDATE climate SET tags = list_transform(tags, t -> upper(t))
            20000 ¦ UPDATE climate SET note = array_to_string([t FOR t IN tags IF t <> 'x'], ',')
            20000 ¦ UPDATE climate SET note = regexp_extract(device, '[0-9]+') || hex(i) || to_base(i, 36)
            5     ¦ UPDATE climate SET celsius = (SELECT median(celsius) FROM climate) WHERE i < 5
            5     ¦ UPDATE climate SET celsius = (SELECT median(c.celsius) FROM climate c WHERE c.device = climate.device) WHERE i < 5
            10    ¦ UPDATE devices SET typical = g.m FROM (SELECT device, quantile_cont(celsius, 0.9) AS m FROM climate GROUP BY 1) g WHERE g.device = devices.device
            10    ¦ UPDATE devices d SET note = (SELECT string_agg(DISTINCT celsius::TEXT, ',') FROM climate c WHERE c.device = d.device)
            20000 ¦ UPDATE climate SET celsius = w.c FROM (SELECT i, avg(celsius) OVER (ORDER BY i ROWS 2 PRECEDING) AS c FROM climate) w WHERE w.i = climate.i
            20000 ¦ UPDATE climate SET note = d.device || '/' || i FROM devices d WHERE d.device = climate.device
            10    ¦ MERGE INTO devices d USING (SELECT device, list(i)::TEXT AS s FROM climate GROUP BY 1) g ON d.device = g.device WHEN MATCHED THEN UPDATE SET note = left(g.s, 50)
            0     ¦ DELETE FROM climate WHERE rowid NOT IN (SELECT min(rowid) FROM climate GROUP BY i, device)
            0     ¦ DELETE FROM climate USING (SELECT i AS k FROM climate QUALIFY row_number() OVER (PARTITION BY i) > 1) x WHERE i = k
            0     ¦ DELETE FROM climate WHERE (doc->>'v') IS NULL OR len(list_filter(tags, t -> t = 'x')) > 0
            11    ¦ CREATE TABLE totals AS SELECT device, mode(celsius) AS m, min(COLUMNS('^i$')) FROM climate GROUP BY ROLLUP (device)
            20    ¦ CREATE TABLE narrow AS UNPIVOT (SELECT device, 1 AS a, 2 AS b FROM devices) ON a, b
            0     ¦ ALTER TABLE devices ADD COLUMN short text DEFAULT 'n/a'
            """)
    void changesItsRows(long rows, String statement) {
        long changed = database.write(statement);
        if (statement.startsWith("CREATE")) {
            changed = (Long)
                    Results.single(database, "SELECT count(*) FROM " + statement.split(" ", -1)[2]);
        }
        assertThat(changed).isEqualTo(rows);
    }

    @Test
    void aPivotFindsItsValues() {
        database.write(
                "CREATE TABLE wide AS WITH c AS (FROM climate WHERE i < 3) PIVOT c ON device USING sum(i) GROUP BY tags");
        assertThat(Results.single(database, "SELECT concat(d0, d1, d2) FROM wide"))
                .isEqualTo("012");
    }
}
