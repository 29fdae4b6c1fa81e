package dev.millrace.connectors.mqtt.internal.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.connectors.mqtt.internal.client.BrokerException;
import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.connectors.mqtt.internal.client.ReceivedPublish;
import dev.millrace.connectors.mqtt.internal.client.StableNames;
import dev.millrace.connectors.mqtt.internal.client.SubscribingClient;
import dev.millrace.connectors.mqtt.internal.source.RetainedReplays.Verdict;
import dev.millrace.core.internal.connector.FreshIds;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.Source;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One connection's messages, each acknowledged once its batch is committed. */
final class RemoteBrokerSource implements Source {
    /** MQTT has no message ids, and packet ids are reused, but mq-bridge's publishers add one under this name. */
    private static final String OWN_ID = "mq_bridge.message_id";

    /** A pause this long ends a batch: the broker may be at its window, waiting for our acknowledgements. */
    private static final Duration GAP = Duration.ofMillis(2);

    private static final Duration MAX_FILL_TIME = Duration.ofMillis(50);

    private final SubscribingClient subscriber;
    private final RetainedReplays replays;
    private final int maxInflight;
    private final String node;
    private final String broker;
    private final FreshIds freshIds = new FreshIds();
    private final List<ReceivedPublish> uncommitted = new ArrayList<>();

    RemoteBrokerSource(SubscribingClient subscriber, RetainedReplays replays, int maxInflight, String node) {
        this.maxInflight = maxInflight;
        this.subscriber = subscriber;
        this.replays = replays;
        this.node = node;
        this.broker = subscriber.brokerIdentity();
    }

    @Override
    public void resume(Cursors cursors) {
        // The position is the session, which the broker keeps.
    }

    @Override
    public Batch poll(int maxEntries, Duration wait) {
        List<Entry> entries = new ArrayList<>();
        long bytes = 0;
        long deadline = System.nanoTime() + wait.toNanos();
        while (entries.size() < Math.min(maxEntries, maxInflight) && bytes < Batch.MAX_BYTES) {
            long left = Math.max(deadline - System.nanoTime(), 0);
            ReceivedPublish delivery = entries.isEmpty() ? subscriber.poll(Duration.ofNanos(left)) : next(left);
            if (delivery == null) {
                break;
            }
            Verdict verdict = replays.judge(delivery.publication());
            if (verdict == Verdict.ALREADY_STORED) {
                delivery.acknowledge();
                continue;
            }
            if (entries.isEmpty()) {
                deadline = System.nanoTime() + MAX_FILL_TIME.toNanos();
            }
            uncommitted.add(delivery);
            entries.add(message(delivery.publication(), verdict));
            bytes += delivery.publication().payload().length;
        }
        return new Batch(entries, Map.of());
    }

    private @Nullable ReceivedPublish next(long nanosLeft) {
        try {
            return subscriber.poll(nanosLeft > 0 ? GAP : Duration.ZERO);
        } catch (BrokerException e) {
            return null; // What is at hand may exist nowhere else, and the next poll reports the failure.
        }
    }

    private Message message(PublishPacket publication, Verdict verdict) {
        String id = publication.properties().user(OWN_ID);
        if (id == null || id.isEmpty()) {
            id = verdict == Verdict.REPLAY ? contentId(publication) : freshIds.next();
        }
        String place = StableNames.place(broker, publication.topic());
        return new Message(
                place + ':' + id,
                System.currentTimeMillis(),
                node,
                Client.UNKNOWN,
                publication.topic(),
                publication.payload(),
                publication.qos(),
                publication.retain(),
                publication.properties(),
                new Provenance(place, id, metadata(publication)));
    }

    private static String contentId(PublishPacket publication) {
        byte[] topic = (publication.topic() + '\0').getBytes(UTF_8);
        ByteBuffer content = ByteBuffer.allocate(topic.length + publication.payload().length);
        return "retained-"
                + UUID.nameUUIDFromBytes(
                        content.put(topic).put(publication.payload()).array());
    }

    private static Map<String, String> metadata(PublishPacket publication) {
        Map<String, String> metadata = new LinkedHashMap<>();
        metadata.put("mqtt_topic", publication.topic());
        metadata.put("mqtt_qos", String.valueOf(publication.qos()));
        metadata.put("mqtt_retain", String.valueOf(publication.retain()));
        MessageProperties properties = publication.properties();
        if (properties.contentType() != null) {
            metadata.put("mqtt_content_type", properties.contentType());
        }
        properties.user().forEach(property -> metadata.putIfAbsent(property.name(), property.value()));
        return metadata;
    }

    @Override
    public void acknowledge(Batch batch) {
        for (ReceivedPublish delivery : uncommitted) {
            replays.committed(delivery.publication());
            delivery.acknowledge();
        }
        uncommitted.clear();
    }

    @Override
    public OptionalLong lag() {
        return OptionalLong.empty();
    }

    @Override
    public void close() {
        subscriber.close();
    }
}
