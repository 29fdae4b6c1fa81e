package dev.millrace.databases.agreement;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.template.TemplateRows;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TemplateRulesTest {
    private static TemplateRows parse(String scheme, String sql, String eventsSql) {
        String uri = scheme.equals("postgres") ? "postgres://ann@localhost/db" : scheme + ":///mine.db";
        return TemplateRows.parse(SqlSettings.of(uri), sql, eventsSql, TestDestination.PLACEHOLDERS);
    }

    /** A caret stands before the character that the error must point at. */
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            postgres => ^DELETE FROM t => starts with INSERT, UPDATE or WITH
            postgres => /* INSERT */ ^SELECT 1 => starts with INSERT, UPDATE or WITH
            postgres => ^-- nothing => starts with INSERT, UPDATE or WITH
            postgres => INSERT INTO t VALUES (1)^; => no ; even at its end
            postgres => INSERT INTO t VALUES ('\\')^; DROP TABLE t --') => no ; even at its end
            postgres => INSERT INTO a$b$ VALUES (1)^; --$b$ => no ; even at its end
            sqlite => INSERT INTO t /* /* */ VALUES (1)^; --*/ => no ; even at its end
            postgres => INSERT INTO t VALUES ('a ^${payload}') => not inside quotes
            postgres => INSERT INTO t VALUES (E'\\'^${payload}') => not inside quotes
            postgres => INSERT INTO t VALUES ($x$ $$ ^${payload}$x$) => not inside quotes
            duckdb => INSERT INTO "^${topic.device}" VALUES (1) => not inside quotes
            sqlite => INSERT INTO [^${topic.device}] VALUES (1) => not inside quotes
            postgres => INSERT INTO t VALUES (^${clientID}) => clientId
            postgres => INSERT INTO t VALUES (^${sessionId}) => messages have no field
            postgres => INSERT INTO t VALUES (^${metadata}) => needs a key
            postgres => INSERT INTO t VALUES (^${props.}) => needs a key
            postgres => INSERT INTO t VALUES (^${topic.room}) => needs a topic filter
            postgres => INSERT INTO t VALUES (^${payload..a}) => a path into the payload
            postgres => INSERT INTO t VALUES (^${payload) => never closed
            postgres => INSERT INTO t VALUES (^'a) => never closed
            postgres => INSERT INTO t ^/* /* */ VALUES (1) => never closed
            postgres => UPDATE t SET a = doc ^?| array['a'] => ??, ??| and ??&
            postgres => INSERT INTO t VALUES (^$1) => write a placeholder
            duckdb => INSERT INTO t VALUES (^?) => write a placeholder
            sqlite => INSERT INTO t VALUES (^:name) => write a placeholder
            """)
    void pointsAtWhatIsWrong(String scheme, String marked, String problem) {
        int position = marked.indexOf('^') + 1;
        assertThatThrownBy(() -> parse(scheme, marked.replace("^", ""), null))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageStartingWith("sql, line 1, column %d (position %d): ", position, position)
                .hasMessageContaining(problem);
    }

    @Test
    void countsLinesAndCharactersAsAnEditorDoes() {
        assertThatThrownBy(() -> parse("postgres", "INSERT INTO t\r\nVALUES ('\uD83D\uDE00');", null))
                .hasMessageStartingWith("sql, line 2, column 13 (position 28)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"props.a", "payload", "topicName"})
    void keepsMessagesFieldsOutOfEventsTemplates(String name) {
        assertThatThrownBy(() -> parse("postgres", null, "INSERT INTO t VALUES (${" + name + "})"))
                .hasMessageStartingWith("events_sql, line 1, column 23")
                .hasMessageContaining("events have no field");
    }

    @Test
    void takesTenThousandCharactersAndNoMore() {
        String longest = String.format("%-10000s", "INSERT INTO t VALUES (1)");
        assertThatCode(() -> parse("postgres", longest, null)).doesNotThrowAnyException();
        assertThatThrownBy(() -> parse("postgres", longest + " ", null)).hasMessageContaining("position 10001");
    }

    @Test
    void refusesANulThatWouldEndTheStatementEarly() {
        assertThatThrownBy(() -> parse("sqlite", "UPDATE t SET a = 1 \0 WHERE b", null))
                .hasMessageContaining("position 20");
    }

    /** Whether such a statement is right is for the database to say, when it is checked. */
    @Test
    void findsThePlacesOfPlaceholdersInAnyJumbleOfWords() {
        List<String> words = List.of(
                ("${payload.a} ${payload} ${ts} ( ( ) ) , , [ ] = < - + * :: . 1 t int INSERT INTO UPDATE SET VALUES SELECT WHERE FROM"
                                + " ON CONFLICT DO AS BY NAME OR CASE WHEN THEN ELSE END CAST coalesce nullif MERGE MATCHED BETWEEN IN")
                        .split(" ", -1));
        List<String> starts = List.of(
                "INSERT INTO t ",
                "INSERT INTO t SELECT ",
                "INSERT INTO t (a) VALUES (",
                "UPDATE t SET ",
                "WITH MERGE INTO t THEN ");
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            String sql = starts.get(i % starts.size())
                    + random.ints(random.nextInt(12), 0, words.size())
                            .mapToObj(words::get)
                            .collect(joining(" "));
            assertThatCode(() -> parse("duckdb", sql, null)).as(sql).doesNotThrowAnyException();
        }
    }
}
