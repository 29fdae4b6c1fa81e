package dev.millrace.server.internal.http;

import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.token.Role;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.Version;
import io.javalin.config.RoutesConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The API's description, put together from the part that each feature brings. */
final class OpenApiRoutes implements Routes {
    private final List<Routes> features;
    private final Supplier<List<DeclaredRoute>> served;

    OpenApiRoutes(List<Routes> features, Supplier<List<DeclaredRoute>> served) {
        this.features = features;
        this.served = served;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get("/api/openapi.json", request -> request.json(description()), Allow.VIEWER);
    }

    private JsonNode description() {
        ObjectNode description = Json.MAPPER.createObjectNode();
        merge(description, this);
        features.forEach(feature -> merge(description, feature));
        features.forEach(feature -> feature.complete(description));
        served.get().forEach(route -> addRole(description, route));
        description.withObjectProperty("info").put("version", Version.CURRENT);
        return description;
    }

    private static void addRole(ObjectNode description, DeclaredRoute route) {
        Role role = Objects.requireNonNullElse(route.allow(), Allow.ADMIN).role();
        JsonNode described =
                description.path("paths").path(route.path()).path(route.method().toLowerCase(Locale.ROOT));
        if (role != null && described instanceof ObjectNode operation) {
            operation.putArray("security").addObject().putArray("token").add(Units.show(role));
        }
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
