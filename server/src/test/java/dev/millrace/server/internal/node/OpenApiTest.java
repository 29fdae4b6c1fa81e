package dev.millrace.server.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.http.DeclaredRoute;
import dev.millrace.server.internal.settings.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class OpenApiTest {
    @Test
    void theDescriptionAgreesWithTheRoutes(@TempDir Path data) {
        Settings settings = Settings.load(
                null,
                Map.of(
                        "MILLRACE_DATA_DIR", data.toString(),
                        "MILLRACE_HTTP_LISTEN_ADDR", "127.0.0.1:0",
                        "MILLRACE_BROKER_LISTEN_ADDR", "127.0.0.1:0"));
        try (Node node = Node.start(settings)) {
            JsonNode description = new NodeClient(node.running()).send("GET", "/api/openapi.json", null);

            List<String> described = new ArrayList<>();
            description
                    .get("paths")
                    .forEachEntry((path, item) -> item.propertyNames().stream()
                            .filter(key -> !key.equals("parameters"))
                            .forEach(method -> described.add(method.toUpperCase(Locale.ROOT) + " " + path)));
            JsonNode fields = description.at("/components/schemas/Integration/properties");
            assertThat(fields.at("/pool_size/maximum").asInt()).isEqualTo(50);
            assertThat(fields.at("/to/description").asString()).contains("embedded", "kafka://");
            assertThat(described)
                    .containsExactlyInAnyOrderElementsOf(
                            node.routes().stream().map(DeclaredRoute::toString).toList());
            assertThat(description.at("/paths/~1metrics/get/security/0/token/0").asString())
                    .isEqualTo("metrics");
            assertThat(description.findValuesAsString("$ref"))
                    .isNotEmpty()
                    .allMatch(
                            reference -> description.at(reference.substring(1)).isObject());
        }
    }
}
