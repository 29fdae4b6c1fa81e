package dev.millrace.connectors.contract.internal;

import static dev.millrace.connectors.contract.internal.Feed.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.pipeline.Step;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What also holds where the server keeps messages until they are acknowledged. */
public abstract class RedeliveringSourceContract extends SourceContract {

    /** Stops the server and starts it on the same port, with what it had stored. */
    protected abstract void restartServer();

    /** Whether a message from {@link Feed#publish} has the same id each time it is delivered. */
    protected boolean hasStableIds() {
        return true;
    }

    /** A feed whose subscription exists, with messages that were published while nobody read. */
    protected Feed feedHolding(int count) {
        Feed feed = newFeed();
        SourceRun.drain(feed, new MemoryTable(), 0);
        feed.publish(numbered(0, count));
        return feed;
    }

    @Test
    protected void aFailedLoadLosesNothing() {
        Feed feed = feedHolding(30);
        MemoryTable failed = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), new MemoryTable())) {
            failed.store(run.next(30));
        }
        MemoryTable table = SourceRun.drain(feed, new MemoryTable(), 30);
        assertThat(table.texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 30));
        if (hasStableIds()) {
            assertThat(table.keys()).containsAll(failed.keys());
        }
    }

    @Test
    protected void aKillLosesNothing() {
        Feed feed = feedHolding(30);
        try (ChildProcess stuck = Command.java(
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        StuckRun.class.getName(),
                        feed.uri(),
                        feed.table())
                .environment("AWS_EC2_METADATA_DISABLED", "true")
                .start()) {
            stuck.awaitLine(StuckRun.READY);
            stuck.kill();
        }
        assertThat(SourceRun.drain(feed, new MemoryTable(), 30).texts())
                .containsExactlyInAnyOrderElementsOf(numbered(0, 30));
    }

    @Test
    protected void aLimitLeavesTheRestWithTheServer() {
        Feed feed = feedHolding(30);
        MemoryTable first = SourceRun.drain(feed, new MemoryTable(), 7);
        // Another destination has no positions, so only what the server was told decides where it starts.
        MemoryTable second = SourceRun.drain(feed, new MemoryTable(), 23);
        assertThat(Stream.concat(first.texts().stream(), second.texts().stream()))
                .containsExactlyInAnyOrderElementsOf(numbered(0, 30));
    }

    @Test
    protected void aContinuousSourceSurvivesItsServersRestart() {
        Feed feed = newFeed();
        MemoryTable table = new MemoryTable();
        SourceEndpoint endpoint = feed.endpoint(true);
        try (Pipeline pipeline = new Pipeline(
                endpoint::open,
                PayloadDecoder.JSON,
                () -> table,
                PipelineSettings.DEFAULTS,
                letter -> {},
                event -> {},
                InstantSource.system())) {
            publishUntilStored("before", feed, pipeline, table);
            restartServer();
            publishUntilStored("after", feed, pipeline, table);
        }
    }

    /** Some transports drop what is sent while the source is still reconnecting, so the text is sent repeatedly. */
    private static void publishUntilStored(String text, Feed feed, Pipeline pipeline, MemoryTable table) {
        long deadline = System.nanoTime() + ChildProcess.PATIENCE.toNanos();
        while (!table.texts().contains(text)) {
            assertThat(System.nanoTime())
                    .as("%s never arrived: %s", text, pipeline.status())
                    .isLessThan(deadline);
            if (pipeline.step(500, Duration.ofMillis(200)).outcome() == Step.Outcome.IDLE) {
                feed.publish(List.of(text));
            }
        }
    }

    @Test
    protected void aProbeTakesNothing() {
        Feed feed = feedHolding(3);
        feed.endpoint().probe();
        assertThat(SourceRun.drain(feed, new MemoryTable(), 3).texts())
                .containsExactlyInAnyOrderElementsOf(numbered(0, 3));
    }
}
