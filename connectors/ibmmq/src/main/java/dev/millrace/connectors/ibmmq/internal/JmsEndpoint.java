package dev.millrace.connectors.ibmmq.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.pipeline.Source;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;

/**
 * A queue to read, or a topic to subscribe to while connected.
 *
 * @param waitMillis the longest that one request waits for a message
 */
record JmsEndpoint(
        QueueManager manager, String name, boolean topic, int waitMillis, int maxMessageBytes, SourceRequest request)
        implements SourceEndpoint {
    @Override
    public Guarantee guarantee() {
        return topic ? Guarantee.NONE : Guarantee.REDELIVERS;
    }

    @Override
    public String cursorId() {
        return request.pipelineId();
    }

    /** IBM's consumers take nothing until they are asked to. */
    @Override
    public void probe() {
        open().close();
    }

    @Override
    public Source open() {
        Connection connection = manager.connect();
        try {
            return new JmsSource(this, connection);
        } catch (JMSException e) {
            QueueManager.disconnect(connection);
            throw failure(e);
        }
    }

    MillraceException failure(JMSException cause) {
        return ConnectionFailures.of("cannot read " + name + " from " + manager, cause);
    }
}
