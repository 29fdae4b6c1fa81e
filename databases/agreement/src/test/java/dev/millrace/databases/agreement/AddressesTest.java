package dev.millrace.databases.agreement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.Dialects;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.history.MessageRows;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressesTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            postgres://ann:secret@localhost => postgres://localhost:5432/ann
            PostgreSQL://ann:sec@ret@localhost:6432/my%20db?sslmode=require => postgres://localhost:6432/my db
            postgres://[::1],localhost:5433/db?user=ann&password=secret => postgres://[::1]:5432,localhost:5433/db
            postgres://ann@%2Frun%2Fmine:5433/db => postgres://%2Frun%2Fmine:5433/db
            postgres://localhost:5433/db?host=/run/mine => postgres://%2Frun%2Fmine:5433/db
            postgres://?host=localhost,::1&port=1,2&dbname=db& => postgres://localhost:1,[::1]:2/db
            postgres://localhost:/db?hostaddr=127.0.0.1&keepalives_idle=5 => postgres://127.0.0.1:5432/db
            postgres:///db?hostaddr=127.0.0.1 => postgres://127.0.0.1:5432/db
            sqlite:///relative/a.db => sqlite:///relative/a.db
            duckdb:////absolute/a+b%20c.db => duckdb:////absolute/a+b c.db
            """)
    void namesADatabaseWithoutItsSecrets(String uri, String identity) {
        assertThat(Dialects.address(SqlSettings.of(uri)).identity()).isEqualTo(identity);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            postgres://ann:secret@localhost/db?sslmode=require&sslmode=disable => sslmode more than once
            postgres://ann:secret@localhost/db?sslmode=disable&ssl=true => more than once
            postgres://ann:secret@localhost/db?password=secret2 => password more than once
            postgres://ann:secret@localhost/db?sslrootcert=system&sslmode=prefer => verify-full
            postgres://ann:secret@localhost/db?sslrootcert=system&sslmode=verify-ca => verify-full
            postgres://ann:secret@localhost/db?sslnegotiation=direct => needs sslmode
            postgres://ann:secret@localhost/db?target_session_attrs=standby => read-write
            postgres://ann:secret@localhost/db?connect_timeout=10s => whole number
            postgres://ann:secret@localhost/db?sslcrl=revoked.pem => does not support
            postgres://ann:secret@localhost/db?gssencmode=require => disable, prefer
            postgres://ann:secret@localhost/db?port=1,2 => a port for each host
            postgres://ann:secret@localhost/db%00options => NUL
            postgres://ann:secret@localhost/db?host=a/b => host:port
            postgres://ann:secret/secret@localhost/db => percent-encoded
            postgres://ann:secret%zz@localhost/db => percent-encoded
            postgres://ann:secret@localhost:99999/db => host:port
            postgres://ann:secret@localhost/db?sslmod=require => sslmode
            postgres://ann:secret@localhost/db?socketFactory=a.B => no parameter
            postgres://ann:secret@localhost/db?sslmode=strict => verify-full
            postgres://ann:secret@localhost/db?sslcert=a.pem => together
            sqlite://a.db => sqlite:///relative/path
            duckdb:///a.db;threads=9 => no parameters
            mysql://ann:secret@localhost => host:port/database
            mysql://ann:secret/secret@localhost/db => percent-encoded
            mysql://ann:secret@localhost/db?allowLocalInfile=true => no parameter
            mariadb://ann:secret@localhost/db?sslmode=strict => verify-full
            mariadb://ann:secret@localhost/db?sslcert=a.pem => together
            oracle://ann:secret@localhost => postgres://
            """)
    void saysWhatIsWrongWithoutQuotingASecret(String uri, String problem) {
        assertThatThrownBy(() -> SqlWriter.validate(SqlSettings.of(uri)))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(problem)
                .hasMessageNotContaining("secret");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sqlite", "duckdb"})
    void aCheckCreatesNoFile(String scheme, @TempDir Path directory) {
        try (TestDestination fresh = TestDestination.at(scheme + ":///" + directory.resolve("new.db"));
                TestDestination nowhere = TestDestination.at(scheme + ":///" + directory.resolve("missing/new.db"))) {
            assertThat(fresh.destination().check(new MessageRows()).ok()).isTrue();
            assertThat(nowhere.destination().check(new MessageRows()).problems())
                    .singleElement()
                    .asString()
                    .contains("not a writable directory");
        }
        assertThat(directory).isEmptyDirectory();
    }
}
