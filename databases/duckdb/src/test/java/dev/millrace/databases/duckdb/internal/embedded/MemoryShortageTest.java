package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.template.TemplateRows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whose fault it is when a template reaches DuckDB's own memory limit. */
class MemoryShortageTest {
    private static final SqlSettings EMBEDDED = SqlSettings.of("embedded");

    /** DuckDB keeps the document once for each element. */
    private static final String SPLIT = "WITH j AS (SELECT ${payload}::JSON AS p) INSERT INTO t"
            + " SELECT p->>'site', (e->>'v')::DOUBLE FROM j, unnest(from_json(p->'readings', '[\"JSON\"]')) u(e)";

    private static final String ORDINARY = document(2, 0);
    private static final String LARGE = document(2000, 200_000);
    private static final String SMALL_BUT_TOO_MUCH = document(2000, 45_000);

    private EmbeddedDatabase database;
    private SqlWriter destination;

    @BeforeEach
    void open(@TempDir Path directory) {
        database = EmbeddedDatabase.open(directory, new EmbeddedSettings(64 << 20, 1, 0));
        database.write("CREATE TABLE t (s text, v double)");
        destination = SqlWriter.open("t", EMBEDDED, () -> database);
    }

    @AfterEach
    void close() {
        database.close();
    }

    private static String document(int readings, int padding) {
        return "{\"site\":\"north\",\"note\":\"" + "n".repeat(padding) + "\",\"readings\":["
                + String.join(",", Collections.nCopies(readings, "{\"v\":1}")) + "]}";
    }

    private List<DeadLetter> commit(String... payloads) {
        return TestDestination.commit(
                destination,
                TemplateRows.parse(EMBEDDED, SPLIT, null, TestDestination.PLACEHOLDERS),
                Entries.messages(payloads));
    }

    @Test
    void aLargeMessageThatIsTooMuchByItselfIsABadRowThoughNoneCameBefore() throws IOException {
        assertThat(commit(LARGE))
                .singleElement()
                .extracting(DeadLetter::reason)
                .asString()
                .startsWith("storing this message alone takes more memory than the database may use")
                .hasLineCount(1);
        assertThat(commit(ORDINARY)).isEmpty();
        assertThat(Results.single(database, "SELECT count(*) FROM t")).isEqualTo(2L);
    }

    @Test
    void itsNeighboursLandOnce() throws IOException {
        assertThat(commit(ORDINARY, ORDINARY.replace("1", "\"word\""), SMALL_BUT_TOO_MUCH, ORDINARY, LARGE))
                .extracting(letter -> letter.entry().id() + " " + letter.code())
                .containsExactlyInAnyOrder("1 Conversion", "2 Out of Memory", "4 Out of Memory");
        assertThat(Results.single(database, "SELECT count(*) FROM t")).isEqualTo(4L);
    }

    @Test
    void aSmallMessageIsBlamedOnlyOnceTheStatementIsSeenToWork() {
        assertThatThrownBy(() -> commit(SMALL_BUT_TOO_MUCH, SMALL_BUT_TOO_MUCH))
                .isInstanceOf(OutageException.class)
                .hasMessageContaining("Out of Memory");
        assertThatThrownBy(() -> commit(SMALL_BUT_TOO_MUCH)).isInstanceOf(OutageException.class);

        assertThat(commit(ORDINARY)).isEmpty();
        assertThat(commit(SMALL_BUT_TOO_MUCH)).hasSize(1);
    }
}
