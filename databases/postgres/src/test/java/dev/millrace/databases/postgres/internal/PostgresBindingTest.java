package dev.millrace.databases.postgres.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.testkit.Postgres;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresBindingTest {
    @AutoClose
    private final TestDestination target =
            TestDestination.owning(Postgres.shared().createDatabase());

    private void run(String sql, Entry... entries) {
        assertThat(target.commit(target.template(sql), List.of(entries))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 200})
    void anArrayFitsAnArrayColumn(int count) {
        target.execute("CREATE TABLE t (i integer[], f real[][], s text[], docs jsonb[], e integer[], doc jsonb)");
        String payload = """
                {"i": [1, 2.0, null], "f": [[1.5], [2]], "s": ["a,\\"b\\\\", "NULL", ""], "d": [{"a": 1}, [2], "x"], "e": []}""";
        run(
                "INSERT INTO t VALUES (${payload.i}, ${payload.f}, ${payload.s}, ${payload.d}, ${payload.e}, ${payload.i})",
                Collections.nCopies(count, Entries.message(1, payload)).toArray(Entry[]::new));
        assertThat(target.rows("""
                SELECT count(*) FROM t WHERE i = ARRAY[1, 2, NULL] AND f = '{{1.5},{2}}' AND e = '{}'
                  AND s = ARRAY['a,"b\\', 'NULL', ''] AND to_jsonb(docs) = '[{"a": 1}, [2], "x"]'
                  AND doc::text = '[1, 2.0, null]'""")).containsExactly("" + count);
    }

    @Test
    void doubledQuestionMarksAreTheJsonOperators() {
        target.execute("CREATE TABLE t (a boolean, b boolean, c boolean)");
        run(
                "WITH m AS (SELECT ${payload}::jsonb AS doc) INSERT INTO t"
                        + " SELECT doc??${topic.device}, doc ??| array['plug', 'b'], doc ??& array['plug', 'b'] FROM m",
                Entries.message(1, "{\"plug\":1}"));
        assertThat(target.rows("SELECT * FROM t")).containsExactly("t|t|f");
    }
}
