package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadResult;
import java.util.List;

/** Publishes at QoS 1, and returns once the node has acknowledged. */
final class Publishing {
    private Publishing() {}

    /** In order, from one client. */
    static void publish(MillraceProcess node, String topic, String... payloads) {
        Load.to(node.mqttPort())
                .topics(publisher -> topic)
                .messagesEach(payloads.length)
                .payloads((publisher, sequence) -> payloads[(int) sequence].getBytes(UTF_8))
                .run()
                .orFail();
    }

    static void publish(MillraceProcess node, String topic, byte[] payload) {
        Load.to(node.mqttPort())
                .topics(publisher -> topic)
                .messagesEach(1)
                .payloads((publisher, sequence) -> payload)
                .run()
                .orFail();
    }

    /** A load that goes on until it is stopped or the node dies, numbered after the earlier ones. */
    static Load endless(MillraceProcess node, List<LoadResult> earlier) {
        return Load.to(node.mqttPort())
                .publishers(8)
                .messagesEach(Load.ENDLESS)
                .firstSequence(
                        earlier.isEmpty() ? 0 : earlier.get(earlier.size() - 1).nextSequence());
    }
}
