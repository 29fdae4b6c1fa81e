package dev.millrace.server.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;

/** One partition of another system, which a group of readers takes in turns under one cursor, as Kafka's do. */
final class SharedPartition {
    private static final String NAME = "partition";

    private final List<Entry> entries = new ArrayList<>();

    /** The one reader that is given its messages. */
    String owner = "";

    void send(String id, String payload) {
        entries.add(new Message(
                id,
                0,
                "edge",
                Client.UNKNOWN,
                "t",
                payload.getBytes(UTF_8),
                1,
                false,
                MessageProperties.NONE,
                new Provenance("queue", id, Map.of())));
    }

    SourcePlan readBy(String reader) {
        SourceEndpoint endpoint = new SourceEndpoint() {
            @Override
            public Guarantee guarantee() {
                return Guarantee.SEEKS;
            }

            @Override
            public String cursorId() {
                return "group";
            }

            @Override
            public void probe() {}

            @Override
            public Source open() {
                return new Member(reader);
            }
        };
        return new SourcePlan(
                endpoint,
                new RunOptions(Long.MAX_VALUE, Duration.ZERO, 100, 100, RunOptions.Format.JSON),
                List.of(),
                "queue");
    }

    private final class Member implements Source {
        private final String name;
        private Cursors cursors;
        private Integer next;

        Member(String name) {
            this.name = name;
        }

        @Override
        public void resume(Cursors destination) {
            cursors = destination;
            next = null;
        }

        @Override
        public Batch poll(int maxEntries, Duration wait) {
            if (!owner.equals(name)) {
                next = null;
                return Batch.EMPTY;
            }
            int from = next != null ? next : Integer.parseInt(Objects.requireNonNullElse(cursors.claim(NAME), "0"));
            next = Math.max(from, Math.min(entries.size(), from + maxEntries));
            return next == from
                    ? Batch.EMPTY
                    : new Batch(List.copyOf(entries.subList(from, next)), Map.of(NAME, next.toString()));
        }

        @Override
        public void acknowledge(Batch batch) {}

        @Override
        public OptionalLong lag() {
            return OptionalLong.empty();
        }

        @Override
        public void close() {}
    }
}
