package dev.millrace.connectors.contract.internal;

import static dev.millrace.connectors.contract.internal.Feed.numbered;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.testkit.Ports;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What holds for every source, even one whose messages exist only while it listens. */
public abstract class SourceContract {
    protected static final String PASSWORD = "hunter2";

    protected abstract Feed newFeed();

    /** The URI of a source at a loopback port where nothing listens, with {@link #PASSWORD} if it takes one. */
    protected abstract String uriAt(int port);

    @Test
    protected void twoRunsAddUp() {
        Feed feed = newFeed();
        MemoryTable table = new MemoryTable();
        for (int from : List.of(0, 60)) {
            try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
                feed.publish(numbered(from, from + 60));
                run.store(60);
                run.assertIdle();
            }
        }
        assertThat(table.texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 120));
        assertThat(table.keys()).doesNotHaveDuplicates();
        assertThat(table.entries().stream().map(Entry::id)).doesNotHaveDuplicates();
    }

    @Test
    protected void payloadsArriveUnchangedAndEqualOnesStayApart() {
        Feed feed = newFeed();
        List<String> texts = List.of("same", "same", " Grüße, 世界\r\n", "x".repeat(200_000));
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            feed.publish(texts);
            run.store(texts.size());
        }
        assertThat(table.texts()).containsExactlyInAnyOrderElementsOf(texts);
        assertThat(table.keys()).doesNotHaveDuplicates();
    }

    @Test
    protected void anUnreachableServerFailsTheRunWithoutShowingThePassword() {
        int port = Ports.free();
        Feed feed = new Feed(uriAt(port), "orders", payloads -> {});
        assertThatThrownBy(() -> SourceRun.drain(feed, new MemoryTable(), 1))
                .isInstanceOf(MillraceException.class)
                .isNotInstanceOf(InvalidInputException.class)
                .hasMessageContaining(String.valueOf(port))
                .hasMessageNotContainingAny(PASSWORD, "Exception", "finishConnect", "Connection refused");
    }
}
