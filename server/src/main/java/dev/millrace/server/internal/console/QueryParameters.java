package dev.millrace.server.internal.console;

import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import io.javalin.http.Context;
import tools.jackson.databind.node.ObjectNode;

/** Reads a request's query as a body is read, with the same errors. */
final class QueryParameters {
    private QueryParameters() {}

    static Fields of(Context request) {
        ObjectNode query = Json.MAPPER.createObjectNode();
        request.queryParamMap().keySet().forEach(key -> query.put(key, request.queryParam(key)));
        return Fields.of(query);
    }

    static String topic(Fields fields) {
        String topic = fields.text("topic", "");
        if (!TopicFilter.isTopic(topic)) {
            throw fields.invalid("topic", "must be a topic, with no + or #");
        }
        return topic;
    }
}
