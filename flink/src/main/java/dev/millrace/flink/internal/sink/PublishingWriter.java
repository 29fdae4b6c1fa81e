package dev.millrace.flink.internal.sink;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.connectors.mqtt.internal.client.BrokerException;
import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.connectors.mqtt.internal.client.PublishingClient;
import dev.millrace.connectors.mqtt.internal.client.SessionSettings;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.flink.internal.ClientSettings;
import java.io.IOException;
import java.time.Duration;
import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends each record at once, and at a flush waits for the broker's answers. It never reconnects: the task does. */
final class PublishingWriter<T> implements SinkWriter<T> {
    private static final Logger LOG = LoggerFactory.getLogger(PublishingWriter.class);

    private final PublishingSink<T> sink;
    private final SinkSettings settings;
    private final ProcessingTimeService timers;
    private final SinkWriterMetricGroup metrics;
    private final PublishingClient publisher;
    private long unflushedBytes;
    private boolean lingering;

    PublishingWriter(PublishingSink<T> sink, WriterInitContext context) {
        this.sink = sink;
        settings = sink.settings();
        timers = context.getProcessingTimeService();
        metrics = context.metricGroup();
        ClientSettings client = settings.client();
        SessionSettings session =
                client.session(context.getTaskInfo().getIndexOfThisSubtask(), settings.cleanSession());
        if (!session.clean() && client.qos() == 2) {
            // A kept session remembers a failed task's packet ids, and would drop new messages under them as repeats.
            PublishingClient.probe(client.remote(), session.clientId());
        }
        publisher = new PublishingClient(client.remote(), session, client.qos());
    }

    @Override
    public void write(T record, Context context) throws IOException {
        String topic = sink.topicOf(record);
        if (topic == null || !TopicFilter.isTopic(topic)) {
            unfit("its topic, " + quote(topic) + ", is missing, or holds +, # or NUL");
            return;
        }
        byte[] payload = sink.schema().serialize(record);
        // It is sent later, and a schema may fill the same array again.
        publisher.send(new PublishPacket(
                topic, payload.clone(), settings.client().qos(), settings.retain(), MessageProperties.NONE));
        metrics.getNumRecordsSendCounter().inc();
        metrics.getNumBytesSendCounter().inc(payload.length);
        unflushedBytes += payload.length;
        if (publisher.unanswered() >= settings.batchRecords()
                || (settings.maxBytes() > 0 && unflushedBytes >= settings.maxBytes())) {
            flush(false);
        } else if (settings.lingerMillis() > 0 && !lingering) {
            lingering = true;
            var unused = timers.registerTimer(timers.getCurrentProcessingTime() + settings.lingerMillis(), time -> {
                lingering = false;
                flush(false);
            });
        }
    }

    @Override
    public void flush(boolean endOfInput) throws IOException {
        long deadline = System.nanoTime()
                + Duration.ofMillis(settings.ackTimeoutMillis()).toNanos();
        while (publisher.unanswered() > 0) {
            try {
                publisher.awaitOldest(Duration.ofNanos(deadline - System.nanoTime()));
            } catch (BrokerException e) {
                failed(e);
            }
        }
        unflushedBytes = 0;
    }

    private void failed(BrokerException e) throws IOException {
        switch (e.kind()) {
            case UNFIT -> unfit(String.valueOf(e.getMessage()));
            // The broker does not say which record it means, so none can be skipped.
            case LOST_TO_SIZE -> throw new SuppressRestartsException(e);
            case TIMED_OUT ->
                throw new IOException("The MQTT broker did not acknowledge a flush of " + settings.client()
                        + " within ack_timeout_ms, " + settings.ackTimeoutMillis() + " ms.");
            case LOST, REFUSED -> throw new IOException(e.getMessage(), e);
        }
    }

    /** A restart would only meet the same record again. */
    private void unfit(String reason) {
        if (!settings.skipUnfit()) {
            throw new SuppressRestartsException(new IOException(
                    "A record can never be published: " + reason + ". Set on_error to skip to go on without it."));
        }
        metrics.getNumRecordsSendErrorsCounter().inc();
        LOG.warn("Skipped a record that can never be published: {}.", reason);
    }

    @Override
    public void close() {
        publisher.close();
    }
}
