package dev.millrace.connectors.amqp.internal;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.DefaultConsumer;
import java.io.IOException;
import java.util.Map;
import java.util.regex.Pattern;

/** What must be known about a queue before a message is taken from it. */
enum QueueKind {
    /** Takes back unacknowledged messages as often as need be. */
    CLASSIC,
    /** Counts each message that it takes back, and drops it at its delivery limit, which is 20 from RabbitMQ 4 on. */
    QUORUM,
    /** Keeps its messages whoever has read them, and remembers no reader's place. */
    STREAM;

    static final String OFFSET = "x-stream-offset";

    /** Earlier versions, and other servers, would overlook the argument below and deliver a message. */
    private static final Pattern TELLING_VERSION = Pattern.compile("(?:3\\.\\d\\d|[4-9]\\.|\\d\\d).*");

    /** AMQP has no way to ask, but RabbitMQ names a queue's type when it refuses an argument that only streams take. */
    static QueueKind of(Connection connection, String queue) throws IOException {
        Map<String, Object> server = connection.getServerProperties();
        if (!String.valueOf(server.get("product")).contains("RabbitMQ")
                || !TELLING_VERSION
                        .matcher(String.valueOf(server.get("version")))
                        .matches()) {
            return CLASSIC;
        }
        Channel spare = connection.createChannel();
        try {
            spare.basicQos(1);
            spare.basicConsume(queue, false, Map.of(OFFSET, "next"), new DefaultConsumer(spare));
            spare.abort();
            return STREAM;
        } catch (IOException e) {
            String refusal = String.valueOf(Refusals.inWords(e).getMessage());
            if (refusal.contains("invalid arg '" + OFFSET)) {
                return refusal.endsWith("rabbit_classic_queue") ? CLASSIC : QUORUM;
            } else if (Refusals.isNotFound(e)) {
                return CLASSIC; // As it will be declared.
            }
            throw e;
        }
    }
}
