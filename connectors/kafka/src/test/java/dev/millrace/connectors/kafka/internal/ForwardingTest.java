package dev.millrace.connectors.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.connectors.contract.internal.Feed;
import dev.millrace.connectors.contract.internal.MemoryTable;
import dev.millrace.connectors.contract.internal.SeriesStories;
import dev.millrace.connectors.contract.internal.ShapedFlow;
import dev.millrace.connectors.contract.internal.SourceRun;
import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.shape.internal.RecordDecoders;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class ForwardingTest {
    private static final Client CLIENT = new Client("sensor", "login", "cn");

    @Test
    void anExecutorGetsEntriesAsTheyWereAtTheOrigin() {
        MessageProperties properties = new MessageProperties(
                true,
                60L,
                "text/plain",
                "reply/to",
                new byte[] {0, -1},
                List.of(new UserProperty("b", "1"), new UserProperty("", ""), new UserProperty("b", "ü")));
        Provenance provenance = new Provenance("nats:orders", "7", Map.of("trace", "x"));
        List<Entry> entries = List.of(
                new Message(
                        "e1-1",
                        11,
                        "edge",
                        CLIENT,
                        "a/ü",
                        new byte[] {-1, 0},
                        2,
                        true,
                        properties,
                        null,
                        new EntryPosition(0xe1, 1)),
                new Message(
                        "n:7",
                        12,
                        "edge",
                        Client.UNKNOWN,
                        "b",
                        new byte[0],
                        0,
                        false,
                        MessageProperties.NONE,
                        provenance),
                new Event(
                        "e1-2",
                        13,
                        "edge",
                        CLIENT,
                        Event.Type.CLIENT_CONNECTED,
                        "s",
                        "::1",
                        "{\"keepAlive\":5}",
                        new EntryPosition(0xe1, 2)),
                new Event(
                        "e1-3",
                        14,
                        "edge",
                        Client.UNKNOWN,
                        Event.Type.CLIENT_CONNECTION_FAILED,
                        null,
                        null,
                        "{}",
                        new EntryPosition(0xe1, 3)));
        Feed feed = TestCluster.newFeed(1);
        assertThat(forward(feed, "main", entries)).isEmpty();

        assertThat(execute(feed, new MemoryTable(), 4).entries())
                .usingRecursiveComparison()
                .isEqualTo(entries);
    }

    @Test
    void resendsAreDroppedAcrossRestartsButReplaysAndNewEpochsAreNot() {
        Feed feed = TestCluster.newFeed(3);
        MemoryTable table = new MemoryTable();
        forward(feed, "main", messages("e1", 0, 20));
        execute(feed, table, 20);
        forward(feed, "main", messages("e1", 10, 30));
        forward(feed, "main", messages("e2", 25, 35));
        forward(feed, "replay", messages("e1", 0, 5));
        execute(feed, table, 25);

        assertThat(ids(table.entries()))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(messages("e1", 0, 30), messages("e2", 25, 35), messages("e1", 0, 5))
                                .flatMap(entries -> ids(entries).stream())
                                .toList());
    }

    @Test
    void anExecutorGetsEachRecordOfAMessageOnceThoughItsForwarderStoppedAmongThem() {
        Feed feed = TestCluster.newFeed(3);
        ShapeSettings shape = ShapeSettings.read(Fields.of(JsonMapper.shared().readTree("""
                {"each": "[1, 'two', 3, 4]", "columns": {"twice": "item * 2"}}""")));
        TargetRequest request = TargetRequest.forMessages(
                "uplink", DestinationSettings.of("any"), TargetRequest.Intake.LOG, new HostNode("edge", "broker"));
        List<DataRecord> records = RecordBatch.of(
                        new Batch(messages("e1", 0, 1), Map.of()),
                        RecordDecoders.of(request.shapedBy(shape), RunOptions.Format.JSON))
                .records();
        MemoryTable table = new MemoryTable();
        Set<String> rejected = new HashSet<>();

        try (Sink sink = sink(feed, "main")) {
            sink.commit(
                    new RecordBatch(records.subList(0, 3), Map.of()),
                    (record, reason, code) -> rejected.add(record.id()));
            execute(feed, table, 2);
            sink.commit(new RecordBatch(records, Map.of()), (record, reason, code) -> rejected.add(record.id()));
            execute(feed, table, 1);
        }

        assertThat(rejected).containsExactly("e1-0.1");
        assertThat(table.entries())
                .extracting(entry -> entry.id() + new String(((Message) entry).payload(), UTF_8))
                .containsExactly("e1-0.0{\"twice\":2}", "e1-0.2{\"twice\":6}", "e1-0.3{\"twice\":8}");
        assertThat(table.entries())
                .extracting(entry -> entry.idOfWhole() + " " + entry.part())
                .containsExactly("e1-0 0", "e1-0 2", "e1-0 3");
    }

    private static List<String> forwardedOf(String fields, UnaryOperator<ShapedFlow> story, int count) {
        Feed feed = TestCluster.newFeed(1);
        String uri = "kafka://" + TestCluster.SERVER.address() + "?topic=" + feed.table();
        try (ShapedFlow flow = new ShapedFlow(uri, "'name':'main'" + fields)) {
            assertThat(story.apply(flow).letters()).isEmpty();
        }
        return execute(feed, new MemoryTable(), count).entries().stream()
                .map(entry -> entry instanceof Message message
                        ? message.topic() + new String(message.payload(), UTF_8)
                        : entry.client().id() + ((Event) entry).details())
                .map(text -> text.replace('"', '\''))
                .toList();
    }

    @Test
    void anExecutorGetsOnlyTheChangesOrTheSilencesOfMessagesAndEvents() {
        assertThat(forwardedOf(SeriesStories.ON_CHANGE, SeriesStories::change, 5))
                .containsExactly("a{'v':1}", "b{'v':1}", "c{'keepAlive':60}", "a{'v':2}", "c{'keepAlive':30}");
        assertThat(forwardedOf(SeriesStories.SILENT_FOR, SeriesStories::fallSilent, 3))
                .containsExactly(
                        "a{'topic':'a','silent':true,'last_seen':'2026-03-02T12:00:00Z'}",
                        "c{'client_id':'c','silent':true,'last_seen':'2026-03-02T12:00:01Z'}",
                        "a{'topic':'a','silent':false,'last_seen':'2026-03-02T12:01:20Z'}");
    }

    @Test
    void aRestoredNodeAndItsOriginalSendWhatTheyShareOnceAndTheirOwnInAnyOrder() {
        Feed feed = TestCluster.newFeed(3);
        forward(feed, "main", messages("e1", 0, 10));
        // The copy has the first 20, and goes on under an epoch of its own while the original stays in the first.
        forward(feed, "main", messages("e1", 5, 20));
        forward(feed, "main", messages("e2", 20, 40));
        forward(feed, "main", messages("e1", 10, 30));
        forward(feed, "main", messages("e2", 35, 45));
        forward(feed, "main", messages("e1", 25, 35));

        assertThat(ids(execute(feed, new MemoryTable(), 60).entries()))
                .containsExactlyInAnyOrderElementsOf(Stream.of(messages("e1", 0, 35), messages("e2", 20, 45))
                        .flatMap(entries -> ids(entries).stream())
                        .toList());
    }

    @Test
    void aRecordThatIsTooLargeIsRejectedAndTheRestLandInOrder() {
        Feed feed = TestCluster.newFeed(1, Map.of("max.message.bytes", "5000"));
        List<Entry> entries = messages("e1", 0, 100);
        entries.set(40, message("e1", 40, 6000));
        entries.set(60, message("e1", 60, 300_000));

        assertThat(forward(feed, "main", entries)).containsExactly("e1-28", "e1-3c");

        entries.remove(60);
        entries.remove(40);
        assertThat(ids(execute(feed, new MemoryTable(), 98).entries())).isEqualTo(ids(entries));
    }

    @Test
    void aRecordThatIsTooLargeDoesNotTakeAlongAnotherWithItsId() {
        Feed feed = TestCluster.newFeed(1, Map.of("max.message.bytes", "5000"));

        assertThat(forward(feed, "main", List.of(message("e1", 1, 6000), message("e1", 1, 1))))
                .containsExactly("e1-1");

        assertThat(ids(execute(feed, new MemoryTable(), 1).entries())).containsExactly("e1-1");
    }

    @Test
    void nothingLandsAfterASendThatFailed() {
        Feed feed = TestCluster.newFeed(1, Map.of("max.message.bytes", "5000"));
        List<Entry> entries = messages("e1", 0, 20);
        entries.set(5, message("e1", 5, 300_000));
        try (Sink sink = sink(feed, "main")) {
            assertThatThrownBy(() -> sink.commit(
                            RecordBatch.of(new Batch(entries, Map.of()), PayloadDecoder.JSON),
                            (record, reason, code) -> {
                                throw new PausedException("the dead letters are full");
                            }))
                    .isInstanceOf(PausedException.class);
        }
        // Had a later entry landed, this one would now pass for a resend.
        entries.set(5, message("e1", 5, 1));
        forward(feed, "main", entries);

        assertThat(ids(execute(feed, new MemoryTable(), 20).entries())).isEqualTo(ids(entries));
    }

    @Test
    void aMissingTopicIsCreatedByForwardingButNotByAProbe() {
        Feed feed = new Feed("kafka://" + TestCluster.SERVER.address() + "?group_id=late", "late", payloads -> {});
        assertThat(target(feed).check().ok()).isTrue();
        assertThatThrownBy(feed.endpoint()::probe).hasMessageContaining("no topic");

        forward(feed, "main", messages("e1", 0, 1));
        assertThat(SourceRun.drain(feed, new MemoryTable(), 1)
                        .provenances()
                        .get(0)
                        .metadata())
                .containsEntry("mr.id", "e1-0")
                .containsEntry("kafka_key", "device/0");
    }

    private static Target target(Feed feed) {
        DestinationSettings to =
                DestinationSettings.of("kafka://" + TestCluster.SERVER.address() + "?topic=" + feed.table());
        return new KafkaDestination()
                .target(TargetRequest.forMessages(
                        "uplink", to, TargetRequest.Intake.LOG, new HostNode("edge", "broker")));
    }

    private static Sink sink(Feed feed, String cursorId) {
        return target(feed).sinks(cursorId).get();
    }

    /** Returns the ids of those rejected. */
    private static List<String> forward(Feed feed, String cursorId, List<Entry> entries) {
        List<String> rejected = new ArrayList<>();
        try (Sink sink = sink(feed, cursorId)) {
            sink.commit(
                    RecordBatch.of(new Batch(entries, Map.of()), PayloadDecoder.JSON),
                    (record, reason, code) -> rejected.add(record.id()));
        }
        return rejected;
    }

    private static MemoryTable execute(Feed feed, MemoryTable table, int count) {
        try (SourceRun run = new SourceRun(feed.endpoint(true), table)) {
            run.store(count);
            run.assertIdle();
        }
        return table;
    }

    private static List<Entry> messages(String epoch, int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(offset -> message(epoch, offset, 10))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private static Entry message(String epoch, int offset, int size) {
        String id = epoch + "-" + Integer.toHexString(offset);
        return new Message(
                id, 1, "edge", CLIENT, "device/" + offset % 7, new byte[size], 1, false, MessageProperties.NONE, null);
    }

    private static List<String> ids(List<Entry> entries) {
        return entries.stream().map(Entry::id).toList();
    }
}
