package dev.millrace.pgwire.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Repository;
import org.junit.jupiter.api.Test;

class PythonClientsTest {
    @Test
    void psycopgAndSqlAlchemyReadValuesAndTypes() {
        String script =
                Repository.root().resolve("pgwire/src/test/python/clients.py").toString();
        assertThat(TestedPort.SHARED
                        .client("postgres-python", script)
                        .run()
                        .orFail()
                        .lines())
                .containsExactly("psycopg2", "psycopg text", "psycopg binary", "sqlalchemy");
    }
}
