package dev.millrace.connectors.aws.internal;

import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.connector.Parameters;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.connector.SourceRequest;
import java.util.Set;

/** {@code aws://?queue_url=https://sqs.eu-west-1.amazonaws.com/123456789012/orders}. */
public final class SqsConnector implements Connector {
    @Override
    public Set<String> schemes() {
        return Set.of("aws");
    }

    @Override
    public Parameters sourceParameters() {
        return Parameters.of("queue_url", "region", "access_key", "secret_key", "session_token", "endpoint_url")
                .and("wait_time_seconds", "binary_payload_mode")
                .withTls()
                .ignoring("topic_arn");
    }

    @Override
    public SourceEndpoint source(ConnectorUri uri, SourceRequest request) {
        String queue = uri.target("queue_url", request);
        return new SqsEndpoint(
                new SqsService(uri, queue),
                queue,
                uri.number("wait_time_seconds", 20, 0, 20),
                uri.flag("binary_payload_mode", false),
                request);
    }
}
