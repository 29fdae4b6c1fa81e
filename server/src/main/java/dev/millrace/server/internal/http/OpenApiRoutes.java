package dev.millrace.server.internal.http;

import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.Version;
import io.javalin.config.RoutesConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The API's description, put together from the part that each feature brings. */
final class OpenApiRoutes implements Routes {
    private final List<Routes> features;

    OpenApiRoutes(List<Routes> features) {
        this.features = features;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get("/api/openapi.json", request -> request.json(description()));
    }

    private JsonNode description() {
        ObjectNode description = Json.MAPPER.createObjectNode();
        merge(description, this);
        features.forEach(feature -> merge(description, feature));
        features.forEach(feature -> feature.complete(description));
        description.withObjectProperty("info").put("version", Version.CURRENT);
        return description;
    }

    private static void merge(ObjectNode description, Routes feature) {
        Class<?> type = feature.getClass();
        try (InputStream part = type.getResourceAsStream(type.getSimpleName() + ".yaml")) {
            if (part != null) {
                Json.MAPPER.updateValue(description, YAMLMapper.shared().readTree(part));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
