package dev.millrace.server.internal.store;

import dev.millrace.core.internal.MillraceException;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.dataformat.cbor.CBORFactory;
import tools.jackson.dataformat.cbor.CBORMapper;
import tools.jackson.dataformat.cbor.CBORWriteFeature;

/**
 * Commands as members send them: a CBOR array of an id, the feature, and then each command's name and fields. A name is
 * looked for only among the feature's own records. Members of two releases exchange these during an upgrade, so a command
 * and its fields keep their names.
 */
final class CommandCodec implements AutoCloseable {
    private static final CBORMapper CBOR = CBORMapper.builder(CBORFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    // A reason may have been cut within a pair of surrogates.
                    .enable(CBORWriteFeature.LENIENT_UTF_ENCODING)
                    .build())
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            // A record is its components, whatever else it can be asked.
            .enable(MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
            .build();

    private final JsonParser parser;
    private final String id;
    private final String feature;

    CommandCodec(byte[] bytes) {
        parser = CBOR.createParser(bytes);
        parser.nextToken();
        id = parser.nextStringValue();
        feature = parser.nextStringValue();
    }

    static byte[] encode(String id, String feature, List<?> commands) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = CBOR.createGenerator(bytes)) {
            out.writeStartArray().writeString(id).writeString(feature);
            commands.forEach(command ->
                    out.writeString(command.getClass().getSimpleName()).writePOJO(command));
            out.writeEndArray();
        }
        return bytes.toByteArray();
    }

    String id() {
        return id;
    }

    String feature() {
        return feature;
    }

    <C> List<C> commands(Class<C> family) {
        List<C> commands = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            String name = parser.getString();
            Class<?> type = kinds(family)
                    .filter(kind -> kind.getSimpleName().equals(name))
                    .findAny()
                    .orElseThrow(() -> unknown(name));
            parser.nextToken();
            commands.add(family.cast(CBOR.readValue(parser, type)));
        }
        return commands;
    }

    static Stream<Class<?>> kinds(Class<?> family) {
        return family.isSealed()
                ? Arrays.stream(family.getPermittedSubclasses()).flatMap(CommandCodec::kinds)
                : Stream.of(family);
    }

    static MillraceException unknown(String name) {
        return new MillraceException("The leader runs a newer Millrace, which has sent a command (" + name
                + ") that this one does not know. Upgrade this member.");
    }

    @Override
    public void close() {
        parser.close();
    }
}
