package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.devices.internal.jinja.JinjaTemplate;
import dev.millrace.devices.internal.jinja.Scope;
import dev.millrace.devices.internal.jinja.TemplateException;
import java.util.Objects;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** A device's template and payload give a value or a {@link TemplateException}, in bounded time and memory. */
final class JinjaFuzz {
    private JinjaFuzz() {}

    static void accept(String source, String payload) {
        JsonNode json = json(payload);
        try {
            assertThat(JinjaTemplate.compile(source).render(new Scope(() -> payload, () -> json, 0)))
                    .isNotNull();
        } catch (TemplateException refusal) {
            assertThat(refusal.getMessage()).isNotBlank();
        }
    }

    private static JsonNode json(String payload) {
        try {
            return Objects.requireNonNullElse(PayloadJson.parse(payload.getBytes(UTF_8)), MissingNode.getInstance());
        } catch (BadEntryException notJson) {
            return MissingNode.getInstance();
        }
    }
}
