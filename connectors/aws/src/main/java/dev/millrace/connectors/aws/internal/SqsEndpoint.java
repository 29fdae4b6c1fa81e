package dev.millrace.connectors.aws.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.pipeline.Source;
import java.util.Map;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/**
 * A queue to read.
 *
 * @param queue its URL or its name
 * @param base64 whether every body is Base64, marked so or not
 */
record SqsEndpoint(SqsService service, String queue, int longPollSeconds, boolean base64, SourceRequest request)
        implements SourceEndpoint {
    @Override
    public Guarantee guarantee() {
        return Guarantee.REDELIVERS;
    }

    @Override
    public String cursorId() {
        return request.pipelineId();
    }

    @Override
    public void probe() {
        open().close();
    }

    @Override
    public Source open() {
        SqsClient client = service.client();
        try {
            String url = SqsService.isName(queue)
                    ? client.getQueueUrl(lookup -> lookup.queueName(queue)
                                    .overrideConfiguration(call -> call.apiCallTimeout(Connector.CONNECT_TIMEOUT)))
                            .queueUrl()
                    : queue;
            Map<QueueAttributeName, String> attributes = client.getQueueAttributes(lookup -> lookup.queueUrl(url)
                            .attributeNames(QueueAttributeName.QUEUE_ARN, QueueAttributeName.REDRIVE_POLICY)
                            .overrideConfiguration(call -> call.apiCallTimeout(Connector.CONNECT_TIMEOUT)))
                    .attributes();
            return new SqsSource(
                    this,
                    client,
                    url,
                    attributes.getOrDefault(QueueAttributeName.QUEUE_ARN, url),
                    attributes.containsKey(QueueAttributeName.REDRIVE_POLICY));
        } catch (SdkException e) {
            client.close();
            throw failure(e);
        }
    }

    MillraceException failure(Exception cause) {
        return ConnectionFailures.of("cannot read " + name() + " from " + service, cause);
    }

    String name() {
        return queue.substring(queue.lastIndexOf('/') + 1);
    }
}
