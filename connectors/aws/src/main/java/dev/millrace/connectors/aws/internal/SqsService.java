package dev.millrace.connectors.aws.internal;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.ConnectorUri;
import java.net.URI;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.services.sqs.SqsClient;

/** Where a queue's SQS is, as its URL and the parameters say. */
final class SqsService {
    private static final Pattern REGION_IN_HOST = Pattern.compile("(?:^|\\.)([a-z]{2,4}(?:-[a-z]+)+-\\d+)\\.");
    private static final Pattern QUEUE_NAME = Pattern.compile("[\\w.-]{1,80}");

    /** Outlasts the longest poll. */
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(25);

    private final AwsAccess access;

    SqsService(ConnectorUri uri, String queue) {
        URI queueOrigin =
                isName(queue) ? null : AwsAccess.url("queue_url", queue).resolve("/");
        String given = uri.text("endpoint_url");
        // The SDK would send a queue's requests to the region's public address, whatever host its URL names.
        URI endpoint = given == null ? queueOrigin : AwsAccess.url("endpoint_url", given);
        Matcher inHost = REGION_IN_HOST.matcher(queueOrigin == null ? "" : queueOrigin.getAuthority());
        String region = uri.text(
                "region", inHost.find() ? inHost.group(1) : System.getenv().getOrDefault("AWS_REGION", ""));
        if (region.isBlank()) {
            throw new InvalidInputException("aws needs the parameter region, since the queue's URL names none");
        }
        access = new AwsAccess(uri, region, endpoint);
    }

    static boolean isName(String queue) {
        return QUEUE_NAME.matcher(queue).matches();
    }

    SqsClient client() {
        return access.applyTo(SqsClient.builder(), CALL_TIMEOUT)
                .overrideConfiguration(calls -> calls.apiCallTimeout(CALL_TIMEOUT))
                .build();
    }

    @Override
    public String toString() {
        return "SQS in " + access.region() + access.atServer();
    }
}
