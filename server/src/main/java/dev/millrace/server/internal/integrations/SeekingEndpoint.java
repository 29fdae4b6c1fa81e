package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.Source;

/** The source of an integration that insists on exactly-once. It takes no message unless it can be read by position. */
record SeekingEndpoint(SourceEndpoint endpoint) implements SourceEndpoint {
    static final String REFUSAL = "cannot be exactly_once from a source that cannot be read by position. "
            + "Kafka with a group_id, JetStream and a RabbitMQ stream can";

    @Override
    public Guarantee guarantee() {
        return endpoint.guarantee();
    }

    @Override
    public boolean maySeek() {
        return endpoint.maySeek();
    }

    @Override
    public void discover() {
        endpoint.discover();
    }

    @Override
    public String cursorId() {
        return endpoint.cursorId();
    }

    @Override
    public void probe() {
        endpoint.probe();
        requireSeeking();
    }

    /** It asks first, because opening a queue would declare it, or use up a delivery. */
    @Override
    public Source open() {
        discover();
        requireSeeking();
        Source source = endpoint.open();
        try {
            requireSeeking();
        } catch (PausedException replacedMeanwhile) {
            source.close();
            throw replacedMeanwhile;
        }
        return source;
    }

    private void requireSeeking() {
        if (guarantee() != Guarantee.SEEKS) {
            throw new PausedException("delivery " + REFUSAL);
        }
    }
}
