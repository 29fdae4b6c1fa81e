package dev.millrace.connectors.contract.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.connector.Connectors;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.connector.SourceRequest;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A topic or queue of one test's own.
 *
 * @param uri the source URI, with a query
 * @param publisher returns once the server has the payloads, where the transport can tell
 */
public record Feed(String uri, String table, Consumer<List<byte[]>> publisher) {

    /** {@code {"n":from}} up to, but not including, {@code to}. */
    public static List<String> numbered(int from, int to) {
        return IntStream.range(from, to).mapToObj(n -> "{\"n\":" + n + "}").toList();
    }

    public void publish(List<String> texts) {
        publisher.accept(texts.stream().map(text -> text.getBytes(UTF_8)).toList());
    }

    /** The same feed with further parameters, which replace any of the same name. */
    public Feed with(String query) {
        String kept = uri;
        for (String parameter : query.split("&", -1)) {
            kept = kept.replaceAll("(?<=[?&])" + Pattern.quote(parameter.split("=", 2)[0]) + "=[^&]*", "");
        }
        return new Feed(kept + "&" + query, table, publisher);
    }

    /** As a drain sees it. */
    public SourceEndpoint endpoint() {
        return endpoint(false);
    }

    public SourceEndpoint endpoint(boolean continuous) {
        return Connectors.load()
                .source(uri, new SourceRequest(table, "pipeline of " + table, "reader", continuous))
                .endpoint();
    }
}
