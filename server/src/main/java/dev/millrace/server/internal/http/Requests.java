package dev.millrace.server.internal.http;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.Json;
import io.javalin.http.ContentTooLargeResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.Objects;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads a request's credential, and its body within bounds. */
public final class Requests {
    public static final int MAX_BODY_BYTES = 1 << 20;

    /** Parsed, a body of nothing but brackets takes 20 times its size, and every thread may be holding one. */
    private static final int MAX_TOKENS = 50_000;

    private static final int MAX_STRING_CHARACTERS = 16 << 20;

    private static final String BEARER = "Bearer ";

    private static final JsonMapper BODIES = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(Json.MAX_DEPTH)
                            .maxTokenCount(MAX_TOKENS)
                            .maxStringLength(MAX_STRING_CHARACTERS)
                            .build())
                    .build())
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    private Requests() {}

    /** What follows "Bearer" in the Authorization header, or the empty string. */
    public static String bearer(Context request) {
        String header = Objects.requireNonNullElse(request.header("Authorization"), "");
        return header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? header.substring(BEARER.length()).strip()
                : "";
    }

    public static Fields fields(Context request) {
        return Fields.of(json(request, MAX_BODY_BYTES));
    }

    public static JsonNode json(Context request, int maxBytes) {
        try {
            return BODIES.readTree(bytes(request, maxBytes));
        } catch (StreamConstraintsException e) {
            throw new InvalidInputException(
                    "The body is nested more than " + Json.MAX_DEPTH + " deep, has more than " + MAX_TOKENS
                            + " keys, values and brackets, or holds too long a key or value.",
                    e);
        } catch (JacksonException e) {
            // The library's own message quotes the body, which may hold a password.
            TokenStreamLocation at = e.getLocation();
            String where = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
            throw new InvalidInputException("The body is not valid JSON, or repeats a key" + where + ".", e);
        }
    }

    /** A chunked body states no length, so the bytes are counted too. */
    private static byte[] bytes(Context request, int maxBytes) {
        try {
            if (request.req().getContentLengthLong() <= maxBytes) {
                byte[] body = request.req().getInputStream().readNBytes(maxBytes + 1);
                if (body.length <= maxBytes) {
                    return body;
                }
            }
        } catch (IOException e) {
            throw new InvalidInputException("The body did not arrive whole: " + Failures.reason(e), e);
        }
        throw new ContentTooLargeResponse("The body is larger than " + maxBytes + " bytes.");
    }
}
