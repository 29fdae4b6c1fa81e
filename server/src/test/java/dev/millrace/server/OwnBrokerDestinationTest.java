package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.connectors.contract.internal.DestinationContract;
import dev.millrace.connectors.contract.internal.Receiver;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.OwnBroker;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.log.internal.FileDisk;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogSettings;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;

/** Here, since a connector may not depend on the broker. */
class OwnBrokerDestinationTest extends DestinationContract {
    @TempDir
    private Path directory;

    @Override
    protected Receiver newReceiver() {
        RunningBroker broker = new RunningBroker();
        broker.recover();
        return broker;
    }

    private final class RunningBroker implements Receiver {
        private Log log;
        private BrokerNode broker;

        @Override
        public String uri() {
            return "broker";
        }

        @Override
        public HostNode node() {
            return Receiver.super.node().with(OwnBroker.class, () -> message -> broker.publish(message));
        }

        @Override
        public List<Integer> landed() {
            try (LogFeed feed = broker.feed("reader", broker.positionEarliest(), TOPIC::equals, Set.of());
                    Source source = feed.open()) {
                feed.until(broker.positionNow());
                source.resume(partition -> null);
                List<Integer> landed = new ArrayList<>();
                while (!feed.finished()) {
                    Batch batch = source.poll(1000, Duration.ofMillis(10));
                    batch.entries()
                            .forEach(entry ->
                                    landed.add(Receiver.numberIn(new String(((Message) entry).payload(), UTF_8))));
                    source.acknowledge(batch);
                }
                return landed;
            }
        }

        @Override
        public Entry bad(int number) {
            return Receiver.message(number, "no/#/topic", "");
        }

        @Override
        public void breakDown() {
            close();
        }

        @Override
        public void recover() {
            InstantSource clock = InstantSource.system();
            log = Log.open(FileDisk.open(directory), clock, new SecureRandom(), LogSettings.DEFAULTS);
            log.startWriter();
            broker = BrokerNode.start(log, clock, BrokerSettings.DEFAULTS, new Users("", true));
        }

        @Override
        public void close() {
            broker.close();
            log.close();
        }
    }
}
