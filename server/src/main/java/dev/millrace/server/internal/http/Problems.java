package dev.millrace.server.internal.http;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.settings.InvalidFieldException;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.NotFoundException;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import java.nio.ByteBuffer;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Turns every failure into an RFC 9457 problem. */
public final class Problems {
    private static final Logger LOG = LoggerFactory.getLogger(Problems.class);
    public static final String CONTENT_TYPE = "application/problem+json";

    private Problems() {}

    static void answer(Exception failure, Context request) {
        int status = status(failure);
        String detail = failure.getMessage();
        if (status == 500) {
            LOG.error("{} {} failed", request.method(), request.path(), failure);
            detail = "Millrace met a fault of its own. Its log has the details.";
        }
        if (request.res().isCommitted()) {
            // Breaking the connection is the only way left to tell the client that the reply is not whole.
            throw new IllegalStateException("The reply had begun", failure);
        }
        ObjectNode problem = problem(status, detail);
        if (failure instanceof InvalidFieldException invalid) {
            problem.put("field", invalid.field());
        }
        request.res().resetBuffer();
        request.status(status).contentType(CONTENT_TYPE).result(Json.MAPPER.writeValueAsBytes(problem));
    }

    /** For a request that Jetty refuses before it reaches a route. */
    static boolean answerMalformed(Request request, Response response, Callback done) {
        response.getHeaders().put(HttpHeader.CONTENT_TYPE, CONTENT_TYPE);
        ObjectNode problem = problem(response.getStatus(), "The request is malformed, or its head is too large.");
        response.write(true, ByteBuffer.wrap(Json.MAPPER.writeValueAsBytes(problem)), done);
        return true;
    }

    public static ObjectNode problem(int status, @Nullable String detail) {
        return Json.MAPPER
                .createObjectNode()
                .put("type", "about:blank")
                .put("title", HttpStatus.forStatus(status).getMessage())
                .put("status", status)
                .put("detail", detail);
    }

    private static int status(Exception failure) {
        if (failure instanceof HttpResponseException response) {
            return response.getStatus();
        }
        if (failure instanceof InvalidInputException) {
            return 400;
        }
        if (failure instanceof NotFoundException) {
            return 404;
        }
        if (failure instanceof ConflictException) {
            return 409;
        }
        return failure instanceof MillraceException ? 503 : 500;
    }
}
