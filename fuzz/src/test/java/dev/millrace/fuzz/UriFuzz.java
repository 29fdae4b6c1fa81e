package dev.millrace.fuzz;

import static dev.millrace.fuzz.TemplateFuzz.orRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.connector.Connectors;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.databases.postgres.internal.PostgresAddress;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;

/** Any text is a URI or is refused as bad input, and what is taken for a password is never shown. Nothing connects. */
final class UriFuzz {
    private static final String SECRET = "hunter2";
    private static final Connectors CONNECTORS = Connectors.load();

    private UriFuzz() {}

    static void accept(String text) {
        String shown = Destinations.redact(text);
        orRefused(() -> {
            if (CONNECTORS.handles(text)) {
                assertHidden(text, ConnectorUri.parse(text).password(), shown);
            }
        });
        orRefused(() -> {
            SqlWriter.validate(SqlSettings.of(text));
            if (text.startsWith("postgres")) {
                assertHidden(text, PostgresAddress.parse(text, null, null).password(), shown);
            }
        });
        orRefused(() -> CONNECTORS.source(text, new SourceRequest("table", "id", "node", true)));
        orRefused(() -> Destinations.require(text)
                .target(TargetRequest.forMessages(
                        "fuzz",
                        DestinationSettings.of(text),
                        TargetRequest.Intake.LOG,
                        new HostNode("node", "broker"))));
    }

    private static void assertHidden(String text, String password, String shown) {
        boolean once = text.contains(SECRET) && text.indexOf(SECRET) == text.lastIndexOf(SECRET) && !text.contains("%");
        if (once && password != null && password.contains(SECRET)) {
            assertThat(shown).doesNotContain(SECRET);
        }
    }
}
