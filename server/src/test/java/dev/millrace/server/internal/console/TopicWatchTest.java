package dev.millrace.server.internal.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.log.internal.FileDisk;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogSettings;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.time.InstantSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TopicWatchTest {
    private volatile Instant now = Instant.now();

    @Test
    void endsWhenNobodyAsksAndRecallsWhatItMissedWhenSomebodyDoes(@TempDir Path directory) {
        InstantSource clock = () -> now;
        try (Log log = Log.open(FileDisk.open(directory), clock, new SecureRandom(), LogSettings.DEFAULTS)) {
            log.startWriter();
            try (BrokerNode broker = BrokerNode.start(log, clock, BrokerSettings.DEFAULTS, new Users("", true));
                    TopicWatch watch = new TopicWatch(broker, log, clock)) {
                LastValues first = watch.renew().values();
                publish(broker, "watched", 0);
                assertThat(watch.endIfIdle()).isFalse();
                assertThat(first.get("watched")).isNotNull();

                now = now.plus(TopicWatch.LEASE);
                assertThat(watch.endIfIdle()).isTrue();
                publish(broker, "unwatched", 1);
                assertThat(first.get("unwatched")).isNull();

                TopicWatch.Session second = watch.renew();
                second.recalled().join();
                assertThat(second.values().get("unwatched")).isNotNull();
            }
        }
    }

    private static void publish(BrokerNode broker, String topic, int qos) {
        broker.publish(new Message(
                        "",
                        0,
                        "node",
                        Client.UNKNOWN,
                        topic,
                        new byte[] {'1'},
                        qos,
                        false,
                        MessageProperties.NONE,
                        null))
                .join();
    }
}
