package dev.millrace.connectors.mqtt.internal.source;

import static dev.millrace.connectors.contract.internal.Feed.numbered;
import static dev.millrace.connectors.mqtt.internal.Peers.publication;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.connectors.contract.internal.Feed;
import dev.millrace.connectors.contract.internal.MemoryTable;
import dev.millrace.connectors.contract.internal.RedeliveringSourceContract;
import dev.millrace.connectors.contract.internal.SourceRun;
import dev.millrace.connectors.mqtt.internal.Peers;
import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RemoteBrokerSourceTest extends RedeliveringSourceContract {
    private static Mosquitto mosquitto;

    @BeforeAll
    static void start() {
        mosquitto = Mosquitto.start("persistence true", "max_inflight_messages 20", "set_tcp_nodelay true");
    }

    @AfterAll
    static void stop() {
        mosquitto.close();
    }

    @Override
    protected Feed newFeed() {
        String topic = Peers.freshTopic();
        return new Feed(
                mosquitto.uri().replace("mqtt", "mqtt+mqb") + "?qos=1",
                topic,
                payloads -> Peers.publish(
                        mosquitto.port(),
                        payloads.stream()
                                .map(payload -> new PublishPacket(topic, payload, 1, false, MessageProperties.NONE))
                                .toList()));
    }

    @Override
    protected void restartServer() {
        mosquitto.restart();
    }

    @Override
    protected String uriAt(int port) {
        return "mqtt://reader:" + PASSWORD + "@127.0.0.1:" + port;
    }

    @Override
    protected boolean hasStableIds() {
        return false;
    }

    private static void retain(Feed feed, String... texts) {
        for (String text : texts) {
            Peers.publish(mosquitto.port(), List.of(publication(feed.table(), text, true)));
        }
    }

    private static void publishFromOutside(Feed feed, String... arguments) {
        MosquittoClients.publish(
                        mosquitto.port(),
                        Stream.concat(Stream.of("-V", "5", "-t", feed.table()), Stream.of(arguments))
                                .toArray(String[]::new))
                .orFail();
    }

    @ParameterizedTest
    @ValueSource(strings = {"protocol=v3", "max_inflight=20"})
    void aWindowOfTwentyDoesNotStallABatchOfFiveHundred(String parameter) {
        Feed feed = newFeed().with(parameter);
        SourceRun.drain(feed, new MemoryTable(), 0);
        feed.publish(numbered(0, 600));
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            // Were it to wait for a full batch, it would outlast the test.
            var first = run.source().poll(500, ChildProcess.PATIENCE.multipliedBy(10));
            assertThat(first.entries()).hasSizeBetween(1, 20);
            table.store(first);
            run.source().acknowledge(first);
            run.store(600 - first.entries().size());
        }
        assertThat(table.texts()).isEqualTo(numbered(0, 600));
    }

    @ParameterizedTest
    @ValueSource(strings = {"v3", "v5"})
    void aRetainedMessageIsStoredOnceHoweverOftenTheSourceConnects(String protocol) {
        Feed feed = newFeed().with("protocol=" + protocol);
        retain(feed, "ON");
        MemoryTable table = SourceRun.drain(feed, new MemoryTable(), 1);
        retain(feed, "OFF", "ON");
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            feed.publish(List.of("first"));
            run.store(3);
        }
        for (String marker : List.of("second", "third")) {
            try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
                feed.publish(List.of(marker));
                run.store(1);
            }
        }
        assertThat(table.texts()).containsExactly("ON", "OFF", "ON", "first", "second", "third");
        assertThat(table.keys()).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"v3", "v5"})
    void aRetainedMessageSurvivesAFailedLoad(String protocol) {
        Feed feed = newFeed().with("protocol=" + protocol);
        retain(feed, "ON");
        try (SourceRun failed = new SourceRun(feed.endpoint(), new MemoryTable())) {
            failed.next(1);
        }
        assertThat(SourceRun.drain(feed, new MemoryTable(), 1).texts()).containsExactly("ON");
    }

    @Test
    void withoutASessionARetainedMessageIsRememberedAndKeepsItsIdBetweenRuns() {
        Feed feed = newFeed().with("clean_session=true");
        retain(feed, "ON");
        SourceEndpoint endpoint = feed.endpoint(true);
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(endpoint, table)) {
            run.store(1);
        }
        try (SourceRun reconnected = new SourceRun(endpoint, table)) {
            feed.publish(List.of("marker"));
            reconnected.store(1);
        }
        assertThat(table.texts()).containsExactly("ON", "marker");
        assertThat(SourceRun.drain(feed, new MemoryTable(), 1).keys())
                .containsExactly(table.keys().get(0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"v3", "v5"})
    void qosTwoIsAcknowledgedOnlyAfterTheCommitToo(String protocol) {
        Feed feed = newFeed().with("qos=2&protocol=" + protocol);
        try (SourceRun failed = new SourceRun(feed.endpoint(), new MemoryTable())) {
            publishFromOutside(feed, "-q", "2", "-m", "once");
            failed.next(1);
        }
        assertThat(SourceRun.drain(feed, new MemoryTable(), 1).messages())
                .extracting(Message::qos)
                .containsExactly(2);
    }

    @Test
    void aMessageKeepsItsPropertiesAndTheIdThatItsPublisherGaveIt() {
        Feed feed = newFeed();
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            publishFromOutside(feed, "-m", "x", "-r", "-D", "publish", "user-property", "mq_bridge.message_id", "42");
            run.store(1);
        }
        assertThat(table.messages().get(0).retain()).isTrue();
        assertThat(table.provenances().get(0).id()).isEqualTo("42");
        assertThat(table.provenances().get(0).metadata())
                .containsEntry("mqtt_topic", feed.table())
                .containsEntry("mq_bridge.message_id", "42");
    }

    @Test
    void aSmallQueuePushesBackOnQosZeroAndDropsNothing() {
        Feed feed = newFeed().with("qos=0&queue_capacity=5&keep_alive_seconds=300");
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            feed.publish(numbered(0, 300));
            run.store(300);
        }
        assertThat(table.texts()).isEqualTo(numbered(0, 300));
    }

    @Test
    void closingWithUnacknowledgedMessagesLeavesNoThread() {
        Feed feed = newFeed().with("client_id=leaver");
        try (SourceRun run = new SourceRun(feed.endpoint(), new MemoryTable())) {
            feed.publish(numbered(0, 3));
            run.next(1);
            assertThat(threadNames()).contains("mqtt-client-leaver");
        }
        await().atMost(ChildProcess.PATIENCE).until(() -> !threadNames().contains("mqtt-client-leaver"));
    }

    private static List<String> threadNames() {
        return Thread.getAllStackTraces().keySet().stream().map(Thread::getName).toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"v3", "v5"})
    void severalTopicsAreReadOnceEachInWhateverOrderTheyAreGiven(String protocol) {
        String root = Peers.freshTopic();
        Feed feed = newFeed().with("protocol=" + protocol);
        SourceRun.drain(
                feed.with("topic=%1$s/a/#&topic=%1$s/b/+&topic=%1$s/a/x".formatted(root)), new MemoryTable(), 0);
        List<String> topics = List.of("/a/x", "/c", "/b/y", "/a");
        Peers.publish(
                mosquitto.port(),
                topics.stream()
                        .map(topic -> publication(root + topic, topic, false))
                        .toList());

        MemoryTable table =
                SourceRun.drain(feed.with("topic=%1$s/b/+&topic=%1$s/a/#".formatted(root)), new MemoryTable(), 3);

        assertThat(table.texts()).containsExactly("/a/x", "/b/y", "/a");
    }

    @Test
    void twoReadersOfASharedSubscriptionGetEachMessageOnceBetweenThem() {
        Feed feed = newFeed();
        Feed shared = feed.with("topic=$share/group/" + feed.table());
        MemoryTable table = new MemoryTable();
        try (SourceRun first = new SourceRun(shared.with("client_id=first").endpoint(), table);
                SourceRun second = new SourceRun(shared.with("client_id=second").endpoint(), table)) {
            feed.publish(numbered(0, 10));
            first.store(5);
            second.store(5);
            first.assertIdle();
        }

        assertThat(table.texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 10));
    }

    @Test
    void aBrokerThatGrantsOnlyQosZeroIsReportedAsAtMostOnce() {
        try (Mosquitto stingy = Mosquitto.start("max_qos 0")) {
            Feed feed = new Feed(stingy.uri() + "?qos=1", "t", payloads -> {});
            SourceEndpoint opened = feed.endpoint();
            SourceEndpoint probed = feed.endpoint();

            opened.open().close();
            probed.probe();

            assertThat(opened.guarantee()).isEqualTo(Guarantee.NONE);
            assertThat(probed.guarantee()).isEqualTo(Guarantee.NONE);
        }
        SourceEndpoint granted = newFeed().endpoint();
        granted.open().close();
        assertThat(granted.guarantee()).isEqualTo(Guarantee.REDELIVERS);
    }

    @ParameterizedTest
    @CsvSource({"qos=1,REDELIVERS", "qos=0,NONE", "clean_session=true,NONE", "session_expiry_interval=0,NONE"})
    void theGuaranteeFollowsWhatTheBrokerKeeps(String parameter, Guarantee guarantee) {
        assertThat(newFeed().with(parameter).endpoint().guarantee()).isEqualTo(guarantee);
    }

    @ParameterizedTest
    @CsvSource({
        "qos=3,qos",
        "protocol=v4,protocol",
        "topic=a/#/b,last level",
        "topic=$share/group,is empty",
        "topic=a/+/x&topic=a/b/+,overlap",
        "topic=$share/g/a/#&topic=a/b,overlap",
        "qos=1&qos=2,more than once",
        "max_inflight=0,max_inflight",
        "keep_alive_seconds=70000,keep_alive_seconds",
        "clean_sesion=true,clean_session"
    })
    void aWrongParameterIsNamedBeforeAnythingConnects(String parameter, String named) {
        assertThatThrownBy(() -> newFeed().with(parameter).endpoint())
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(named);
    }
}
