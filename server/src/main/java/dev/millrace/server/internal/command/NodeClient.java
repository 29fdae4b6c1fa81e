package dev.millrace.server.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.tls.Tls;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.http.PageRequest;
import dev.millrace.server.internal.store.RunningNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Calls a running node's API. A problem comes back as the kind of exception that caused it. */
public final class NodeClient {
    private static final int CONNECT_MILLISECONDS = 10_000;
    private static final int CHUNK_BYTES = 1 << 16;
    /** Above the longest that a query may take. */
    private static final Duration PATIENCE = Duration.ofMinutes(15);

    private final RunningNode node;
    private final Duration patience;

    public NodeClient(RunningNode node) {
        this(node, PATIENCE);
    }

    /** The patience is for each part of a reply. */
    public NodeClient(RunningNode node, Duration patience) {
        this.node = node;
        this.patience = patience;
    }

    /** Text as one level of a path, or as a query's value. */
    public static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** The reply's JSON, which is a missing node if it has no body. */
    public JsonNode send(String method, String path, @Nullable Object body) {
        try (InputStream reply = open(method, path, body, "application/json")) {
            return Json.MAPPER.readTree(reply.readAllBytes());
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /** Every item of a paged list. */
    public List<JsonNode> list(String path) {
        List<JsonNode> items = new ArrayList<>();
        String after = "";
        do {
            JsonNode page = send("GET", path + "?limit=" + PageRequest.MAX_LIMIT + "&after=" + encode(after), null);
            page.path("items").forEach(items::add);
            after = page.path("next").stringValueOpt().orElse("");
        } while (!after.isEmpty());
        return items;
    }

    /** The reply as it arrives. */
    public InputStream open(String method, String path, @Nullable Object body, String accept) {
        return exchange(method, path, accept, connection -> {
            if (body != null) {
                byte[] bytes = Json.MAPPER.writeValueAsBytes(body);
                connection.setRequestProperty("Content-Type", "application/json");
                connection.setDoOutput(true);
                // Without this, a POST whose reply is lost is silently sent again.
                connection.setFixedLengthStreamingMode(bytes.length);
                try (OutputStream out = connection.getOutputStream()) {
                    out.write(bytes);
                }
            }
        });
    }

    /** Posts a body of any length. If writing it fails, the node sees that it is not whole. */
    public JsonNode upload(String path, Writing<OutputStream> body) {
        try (InputStream reply = exchange("POST", path, "application/json", connection -> {
            connection.setRequestProperty("Content-Type", "application/octet-stream");
            connection.setDoOutput(true);
            connection.setChunkedStreamingMode(CHUNK_BYTES);
            try {
                body.to(connection.getOutputStream());
            } catch (IOException | RuntimeException e) {
                connection.disconnect();
                throw e;
            }
        })) {
            return Json.MAPPER.readTree(reply.readAllBytes());
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    public interface Writing<T> {
        void to(T target) throws IOException;
    }

    private InputStream exchange(String method, String path, String accept, Writing<HttpURLConnection> body) {
        try {
            // HttpClient takes several times as long to load, and a command makes only a request or two.
            HttpURLConnection connection =
                    (HttpURLConnection) URI.create(node.url() + path).toURL().openConnection(Proxy.NO_PROXY);
            if (connection instanceof HttpsURLConnection secure && node.certificateFile() != null) {
                trustOnly(Path.of(node.certificateFile()), secure);
            }
            connection.setRequestMethod(method);
            connection.setConnectTimeout(CONNECT_MILLISECONDS);
            connection.setReadTimeout(Math.toIntExact(patience.toMillis()));
            connection.setRequestProperty("Authorization", "Bearer " + node.token());
            connection.setRequestProperty("Accept", accept);
            body.to(connection);
            if (connection.getResponseCode() >= 400) {
                throw problem(connection);
            }
            return connection.getInputStream();
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /** The node is called by its address, so it proves itself with its very certificate rather than with a name. */
    private static void trustOnly(Path certificateFile, HttpsURLConnection connection) {
        List<X509Certificate> expected = Tls.certificates(certificateFile);
        connection.setSSLSocketFactory(
                Tls.context(null, Tls.trusting(List.of(certificateFile))).getSocketFactory());
        connection.setHostnameVerifier((host, session) -> {
            try {
                return expected.contains(session.getPeerCertificates()[0]);
            } catch (SSLPeerUnverifiedException e) {
                return false;
            }
        });
    }

    private MillraceException problem(HttpURLConnection connection) throws IOException {
        int status = connection.getResponseCode();
        String detail = node.url() + " answered with status " + status + ".";
        try (InputStream reply = connection.getErrorStream()) {
            if (reply != null) {
                detail = Json.MAPPER.readTree(reply).path("detail").asString(detail);
            }
        } catch (JacksonException notAProblem) {
            return new MillraceException(detail, notAProblem);
        }
        return switch (status) {
            case 400, 413 -> new InvalidInputException(detail);
            case 404 -> new NotFoundException(detail);
            case 409 -> new ConflictException(detail);
            default -> new MillraceException(detail);
        };
    }

    public MillraceException unreachable(IOException cause) {
        return new MillraceException(
                "The node at " + node.url() + " (process " + node.pid() + ") did not answer: " + Failures.reason(cause)
                        + ".",
                cause);
    }
}
