package dev.millrace.broker.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Topic;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.core.internal.message.TopicFilter;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The broker's figures under {@code $SYS/broker}, by Mosquitto's names. They act retained, but are never logged. */
public final class SystemTopics {
    private static final String PREFIX = "$SYS/broker/";

    /** Mosquitto's bridges report their own state here, also through their wills. */
    private static final String BRIDGES = PREFIX + "connection/";

    private final Router router;
    private final InstantSource clock;
    private final String version;
    private final Map<String, ApplicationMessage> latest = new LinkedHashMap<>();

    SystemTopics(Router router, InstantSource clock, String version) {
        this.router = router;
        this.clock = clock;
        this.version = version;
    }

    /** Whether only the broker may publish there. */
    public static boolean isReserved(String topic) {
        return topic.startsWith("$SYS/") && !topic.startsWith(BRIDGES);
    }

    List<ApplicationMessage> matching(TopicFilter filter) {
        return latest.values().stream()
                .filter(message -> filter.matches(message.topic().name()))
                .toList();
    }

    /** Publishes the figures that have changed. */
    void update(BrokerStats stats, long uptimeSeconds) {
        set("version", "millrace version " + version);
        set("uptime", uptimeSeconds + " seconds");
        set("clients/connected", stats.connections());
        set("clients/disconnected", stats.sessions() - stats.connections());
        set("clients/total", stats.sessions());
        set("subscriptions/count", stats.subscriptions());
        set("retained messages/count", stats.retainedMessages());
        set("messages/received", stats.messagesReceived());
        set("messages/sent", stats.messagesSent());
        set("messages/inflight", stats.inflightMessages());
        set("messages/stored", stats.queuedMessages() + stats.retainedMessages());
        set("publish/messages/received", stats.messagesReceived());
        set("publish/messages/sent", stats.messagesSent());
        set(
                "publish/messages/dropped",
                stats.dropped().values().stream().mapToLong(Long::longValue).sum());
        set("bytes/received", stats.bytesReceived());
        set("bytes/sent", stats.bytesSent());
    }

    private void set(String name, Object value) {
        byte[] payload = value.toString().getBytes(UTF_8);
        ApplicationMessage before = latest.get(name);
        if (before == null || !Arrays.equals(before.content().payload(), payload)) {
            Content content = new Content(Content.NO_BYTES, Content.NEVER, payload);
            ApplicationMessage message = new ApplicationMessage(
                    clock.millis(), EncodedClient.UNKNOWN, Topic.of(PREFIX + name), 0, true, content);
            latest.put(name, message);
            router.announce(message);
        }
    }
}
