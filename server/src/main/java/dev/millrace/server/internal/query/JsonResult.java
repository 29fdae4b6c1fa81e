package dev.millrace.server.internal.query;

import dev.millrace.server.internal.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** A result as the API sends it, written and read a row at a time. */
public final class JsonResult implements JsonTable {
    /** Not {@link Json}'s, whose limits are for requests. */
    private static final JsonMapper STREAMS = JsonMapper.builder()
            .disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    private final JsonGenerator json;

    JsonResult(OutputStream out) {
        json = STREAMS.createGenerator(out);
    }

    @Override
    public void columns(List<JsonTable.Heading> columns) {
        json.writeStartObject().writePOJOProperty("columns", columns).writeArrayPropertyStart("rows");
    }

    @Override
    public void row(List<@Nullable Object> values) {
        json.writePOJO(values);
    }

    /** Not called after a failure, so that half a result is never valid JSON. */
    void finish(boolean truncated) {
        json.writeEndArray().writeBooleanProperty("truncated", truncated).writeEndObject();
        json.close();
    }

    /** Returns whether the result was truncated. */
    public static boolean read(InputStream in, JsonTable handler) throws IOException {
        try (JsonParser json = STREAMS.createParser(in)) {
            json.nextToken();
            json.nextValue();
            handler.columns(json.readValueAs(new TypeReference<List<JsonTable.Heading>>() {}));
            json.nextValue();
            while (json.nextToken() == JsonToken.START_ARRAY) {
                List<?> values = json.readValueAs(List.class);
                handler.row(new ArrayList<>(values));
            }
            return json.nextValue() == JsonToken.VALUE_TRUE;
        } catch (JacksonException e) {
            throw new IOException("the result broke off, so the query failed or the node stopped");
        }
    }
}
