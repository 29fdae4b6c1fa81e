package dev.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.broker.internal.simulation.FaithfulClient;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.pipeline.Step;
import dev.millrace.databases.duckdb.internal.embedded.EmbeddedDatabase;
import dev.millrace.databases.duckdb.internal.embedded.EmbeddedSettings;
import dev.millrace.log.internal.simulation.Seeds;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.history.MessageRows;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From a publisher to {@code messages} in the real embedded database, with the log on a disk that loses its power. */
class HistoryPowerCutTest {
    @Test
    void everyAcknowledgedMessageIsInMessagesOnce(@TempDir Path directory) {
        SqlSettings settings = SqlSettings.of(SqlSettings.EMBEDDED);
        try (EmbeddedDatabase embedded = EmbeddedDatabase.open(directory, EmbeddedSettings.DEFAULTS);
                SqlWriter destination = SqlWriter.open("history", settings, () -> embedded)) {
            Seeds.check(20, seed -> new Run(seed, destination).run());
        }
    }

    private static final class Run {
        private static final int POWER_CUTS = 4;

        private final SimulatedBroker broker;
        private final Random random;
        private final SqlWriter destination;
        private final FaithfulClient qos1;
        private final FaithfulClient qos2;

        /** The topic and the cursor's id, which keep apart the runs that share a database. */
        private final String name;

        /** Never moved on, so only the database's cursor says what has landed. */
        private final String createdAt;

        private Pipeline history;
        private int published;

        Run(long seed, SqlWriter destination) {
            this.destination = destination;
            broker = new SimulatedBroker(seed).start();
            random = broker.random;
            name = "seed/" + seed;
            createdAt = broker.log().cursor(broker.log().end());
            qos1 = new FaithfulClient(broker, "qos1");
            qos2 = new FaithfulClient(broker, "qos2");
        }

        void run() {
            startHistory();
            for (int cut = 0; cut < POWER_CUTS; cut++) {
                for (int steps = 40 + random.nextInt(60); steps > 0; steps--) {
                    takeStep();
                }
                // It ends between a write and its sync, which leaves the cut something to tear.
                broker.disk.killAfter(1);
                broker.sync();
                broker.cutPower();
                history.close();
                broker.start();
                startHistory();
            }
            broker.settleWith(List.of(qos1, qos2));
            Step step;
            do {
                step = land(Integer.MAX_VALUE);
            } while (step.outcome() != Step.Outcome.IDLE);
            history.close();
            check();
        }

        private void takeStep() {
            switch (random.nextInt(16)) {
                case 0, 1 -> qos1.publish(name, nextPayload(), 1);
                case 2, 3 -> qos2.publish(name, nextPayload(), 2);
                case 4, 5 -> broker.sync();
                case 6 -> land(1 + random.nextInt(10));
                default -> {
                    (random.nextBoolean() ? qos1 : qos2).react();
                    broker.turn();
                }
            }
        }

        /** Long enough for a write to span sectors. */
        private String nextPayload() {
            return ++published + " ".repeat(random.nextInt(600));
        }

        private void startHistory() {
            LogFeed feed = broker.feeds().open("history", createdAt, name::equals, Set.of());
            history = new Pipeline(
                    feed::open,
                    PayloadDecoder.JSON,
                    () -> destination.sink(name, new MessageRows()),
                    new PipelineSettings(
                            PipelineSettings.OnError.DEAD_LETTER,
                            0,
                            Duration.ZERO,
                            1 + random.nextInt(10),
                            Duration.ZERO),
                    letter -> {
                        throw new AssertionError("refused: " + letter.reason());
                    },
                    event -> {},
                    broker.clock);
        }

        private Step land(int maxEntries) {
            Step step = history.step(maxEntries, Duration.ZERO);
            if (history.failure() != null) {
                throw history.failure();
            }
            return step;
        }

        private void check() {
            assertThat(qos1.acknowledged.size() + qos2.acknowledged.size())
                    .as("messages acknowledged in the end")
                    .isEqualTo(published);
            assertThat(column("id")).as("ids in messages").doesNotHaveDuplicates();
            List<String> payloads = column("payload");
            for (FaithfulClient publisher : List.of(qos1, qos2)) {
                for (String payload : publisher.acknowledged) {
                    assertThat(Collections.frequency(payloads, payload))
                            .as("rows in messages for the acknowledged message %s", payload.strip())
                            .isBetween(1, publisher.equals(qos2) ? 1 : publisher.timesSent(payload));
                }
            }
        }

        private List<String> column(String column) {
            return destination.transaction(session -> session.query(
                    "SELECT " + column + " FROM messages WHERE topic = ?", row -> row.getString(1), name));
        }
    }
}
