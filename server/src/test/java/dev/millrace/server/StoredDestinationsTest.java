package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Version 0.1.0 stored and showed every field for every destination. */
class StoredDestinationsTest {
    @ParameterizedTest
    @CsvSource({
        "mqtt://hub, u, false, pool_size",
        "kafka+mqb://b?topic=t, u, false, pool_size",
        "broker?topic=a, , false, username password pool_size",
        "memory://a, , false, username password pool_size",
        "POSTGRESQL://db/iot, u, true, ''"
    })
    void theFieldsThatOneHasNoUseForAreDroppedWithAWarning(String to, String user, boolean pools, String dropped) {
        Fields fields = Fields.of(Json.MAPPER.readTree("""
                {"to": "%s", "username": "u", "password": "p", "sql": null, "events_sql": null, "table": null,
                 "delivery": "auto", "pool_size": 9, "pool_timeout": "10s", "connect_timeout": "10s",
                 "socket_timeout": "15s", "query_timeout": "10s"}""".formatted(to)));

        DestinationSettings read = DestinationSettings.read(fields);
        fields.rejectUnknown();

        assertThat(read.toJson().path("username").asString(null)).isEqualTo(user);
        assertThat(read.toJson().has("pool_size")).isEqualTo(pools);
        assertThat(read.warnings().stream().map(warning -> warning.split(" ", 2)[0]))
                .containsExactlyInAnyOrder(dropped.isEmpty() ? new String[0] : dropped.split(" ", -1));
    }

    /** Jobs and cursors are stored under the URI as it is shown. */
    @ParameterizedTest
    @CsvSource({
        "duckdb:///a:b@c.duckdb, duckdb:///a:b@c.duckdb",
        "sqlite:///a:b@c.db, sqlite:///a:b@c.db",
        "postgres://me:hunter2@db/iot, postgres://me:***@db/iot"
    })
    void aUriIsShownAsItWas(String to, String shown) {
        assertThat(DestinationSettings.of(to).shownUri()).isEqualTo(shown);
    }
}
