package dev.millrace.server.internal.logins;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.access.Logins;
import dev.millrace.broker.internal.protocol.SessionlessPublishers.Publisher;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.HttpServer;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.http.SameOrigin;
import dev.millrace.server.internal.http.Uploads;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HttpStatus;
import io.javalin.http.UnauthorizedResponse;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Takes messages from devices that speak only HTTP, under their logins. No thread waits for a password check, a body or
 * the disk, so neither a slow device nor a guesser holds up the API.
 */
public final class PublishRoutes implements Routes {
    private static final String BASIC = "Basic ";

    /** Only a JWT, so that a token of the API which is sent here by mistake is told what is wanted. */
    private static final Pattern BEARER = Pattern.compile("(?i)Bearer ++([\\w-]++\\.[\\w-]++\\.[\\w-]*+)");

    private final boolean enabled;
    private final Logins logins;
    private final BrokerNode broker;
    private final int maxMessageBytes;
    private final Uploads uploads;

    private record Credentials(String name, byte[] password) {}

    public PublishRoutes(boolean enabled, Logins logins, BrokerNode broker, int maxMessageBytes) {
        this.enabled = enabled;
        this.logins = logins;
        this.broker = broker;
        this.maxMessageBytes = maxMessageBytes;
        this.uploads =
                new Uploads(Math.max(maxMessageBytes, Runtime.getRuntime().maxMemory() / 16));
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.post(HttpServer.PUBLISH + "<topic>", this::publish, Allow.ANYONE);
    }

    private void publish(Context request) {
        if (!enabled) {
            throw new NotFoundException("Publishing over HTTP is off. The setting http.publish turns it on.");
        }
        SameOrigin.require(request);
        Credentials offered = credentials(request);
        String topic = topic(request);
        boolean retain = retain(request);
        InetSocketAddress from = (InetSocketAddress) ServletContextRequest.getServletContextRequest(request.req())
                .getConnectionMetaData()
                .getRemoteSocketAddress();
        request.future(() -> {
            // What follows a verdict or a sync must not run on the broker's threads.
            Executor http = request.req().getAsyncContext()::start;
            return logins.authenticate(offered.name(), offered.password(), from.getAddress())
                    .thenComposeAsync(
                            verdict -> publish(
                                    request,
                                    new Publisher(offered.name(), from.getAddress(), verdict),
                                    topic,
                                    retain,
                                    http),
                            http)
                    .thenRun(() -> request.status(HttpStatus.NO_CONTENT));
        });
    }

    /** The rules are asked before the body is read, and again after, since it may be long in coming. */
    private CompletableFuture<?> publish(
            Context request, Publisher publisher, String topic, boolean retain, Executor http) {
        int maxBytes = maxMessageBytes - topic.getBytes(UTF_8).length;
        return authorize(request, publisher, topic, http)
                .thenCompose(before -> uploads.read(
                        request,
                        maxBytes,
                        body -> authorize(request, publisher, topic, http)
                                .thenCompose(grant -> broker.publish(message(grant, topic, body, retain)))
                                .whenCompleteAsync((synced, failure) -> {}, http)));
    }

    private CompletableFuture<Grant> authorize(Context request, Publisher publisher, String topic, Executor http) {
        return broker.judge(publisher, topic)
                .whenCompleteAsync((verdict, failure) -> {}, http)
                .thenApply(verdict -> grantOf(verdict, request, topic));
    }

    private static Grant grantOf(@Nullable Verdict verdict, Context request, String topic) {
        if (verdict == null) {
            throw new ForbiddenResponse("This login may not publish to " + quote(topic) + ".");
        }
        if (verdict instanceof Refusal refusal) {
            String detail = "The client is refused: " + refusal.told().explanation() + ".";
            throw refusal.isTemporary() ? new MillraceException(detail) : unauthorized(request, detail);
        }
        return (Grant) verdict;
    }

    private static Message message(Grant grant, String topic, byte[] payload, boolean retain) {
        Client client = new Client(null, grant.username(), null);
        return new Message("", 0, "", client, topic, payload, 1, retain, MessageProperties.NONE, null);
    }

    /** Anonymous access does not reach this far: any web page could use it. */
    private static Credentials credentials(Context request) {
        String header = Objects.requireNonNullElse(request.header("Authorization"), "");
        Matcher bearer = BEARER.matcher(header);
        if (bearer.matches()) {
            return new Credentials("", bearer.group(1).getBytes(UTF_8));
        }
        try {
            byte[] pair = header.regionMatches(true, 0, BASIC, 0, BASIC.length())
                    ? Base64.getDecoder()
                            .decode(header.substring(BASIC.length()).strip())
                    : new byte[0];
            int colon = new String(pair, ISO_8859_1).indexOf(':');
            if (colon >= 0 && pair.length > 1) {
                return new Credentials(
                        new String(pair, 0, colon, UTF_8), Arrays.copyOfRange(pair, colon + 1, pair.length));
            }
        } catch (IllegalArgumentException e) {
            // It is not Base64, and is answered as if it were missing.
        }
        throw unauthorized(
                request, "Send a login's name and password, by Basic authentication, or a JWT as a Bearer token.");
    }

    private static UnauthorizedResponse unauthorized(Context request, String detail) {
        request.header("WWW-Authenticate", "Basic realm=\"millrace\", charset=\"UTF-8\"");
        return new UnauthorizedResponse(detail);
    }

    /** From the path as it was sent, because the router drops a final slash, which makes another topic. */
    private static String topic(Context request) {
        String written = request.req().getRequestURI().substring(HttpServer.PUBLISH.length());
        try {
            String bytes =
                    URLDecoder.decode(new String(written.replace("+", "%2B").getBytes(UTF_8), ISO_8859_1), ISO_8859_1);
            String topic = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(bytes.getBytes(ISO_8859_1)))
                    .toString();
            if (!TopicFilter.isTopic(topic)) {
                throw new InvalidInputException(quote(topic) + " is no MQTT topic: it has +, # or NUL in it.");
            }
            return topic;
        } catch (CharacterCodingException | IllegalArgumentException e) {
            throw new InvalidInputException("The topic is not percent-encoded UTF-8.", e);
        }
    }

    private static boolean retain(Context request) {
        ObjectNode parameters = Json.MAPPER.createObjectNode();
        request.queryParamMap().forEach((name, values) -> parameters.put(name, String.join(",", values)));
        Fields query = Fields.of(parameters);
        boolean retain = query.bool("retain", false);
        query.rejectUnknown();
        return retain;
    }
}
