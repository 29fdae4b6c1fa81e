package dev.millrace.connectors.kafka.internal;

import static dev.millrace.connectors.contract.internal.Feed.numbered;
import static dev.millrace.connectors.kafka.internal.TestCluster.ADMIN;
import static dev.millrace.connectors.kafka.internal.TestCluster.SERVER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.connectors.contract.internal.Feed;
import dev.millrace.connectors.contract.internal.MemoryTable;
import dev.millrace.connectors.contract.internal.RedeliveringSourceContract;
import dev.millrace.connectors.contract.internal.SourceRun;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.pipeline.PausedException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class KafkaSourceTest extends RedeliveringSourceContract {
    @Override
    protected Feed newFeed() {
        return TestCluster.newFeed(3);
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }

    @Override
    protected String uriAt(int port) {
        return "kafka://127.0.0.1:" + port + "?group_id=g&username=me&password=" + PASSWORD;
    }

    @Test
    void aRecordBringsItsPositionKeyAndHeadersAndATombstoneIsEmpty() {
        Feed feed = newFeed();
        ProducerRecord<byte[], byte[]> record =
                new ProducerRecord<>(feed.table(), 2, 1234L, "key".getBytes(UTF_8), (byte[]) null);
        record.headers().add("trace", "abc".getBytes(UTF_8)).add("millrace", null);
        TestCluster.send(List.of(record));

        MemoryTable table = SourceRun.drain(feed, new MemoryTable(), 1);

        assertThat(table.texts()).containsExactly("");
        assertThat(table.provenances().get(0).id()).isEqualTo("2:0");
        assertThat(table.provenances().get(0).metadata())
                .isEqualTo(Map.of("trace", "abc", "millrace", "", "kafka_key", "key", "kafka_timestamp", "1234"));
    }

    @Test
    void aDrainsFirstPollWaitsForItsAssignment() {
        try (SourceRun run = new SourceRun(feedHolding(3).endpoint(), new MemoryTable())) {
            assertThat(run.source().poll(10, Duration.ZERO).entries()).isNotEmpty();
        }
    }

    @Test
    void theDestinationsCursorDecidesWhereToGoOn() {
        Feed feed = feedHolding(30);
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            run.store(10);
            table.store(run.next(1));
        }
        MemoryTable backup = table.copy();
        assertThat(SourceRun.drain(feed, table, 19).texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 30));
        assertThat(SourceRun.drain(feed, backup, 19).texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 30));
    }

    @Test
    void resumingReadsAnUncommittedBatchAgain() {
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feedHolding(30).endpoint(), table)) {
            run.next(20);
            run.source().resume(table);
            run.store(30);
        }
        assertThat(table.texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 30));
    }

    @Test
    void recordsThatAreGonePauseTheSource() throws Exception {
        Feed feed = TestCluster.newFeed(1);
        feed.publish(numbered(0, 10));
        MemoryTable table = SourceRun.drain(feed, new MemoryTable(), 2);
        deleteBefore(feed, 5);

        assertThatThrownBy(() -> SourceRun.drain(feed, table, 1))
                .isInstanceOf(PausedException.class)
                .hasMessageContainingAll("offset 2", "millrace_cursors");
        assertThat(SourceRun.drain(feed, new MemoryTable(), 5).texts()).isEqualTo(numbered(5, 10));
    }

    @Test
    void abortedRecordsAreSkippedAndTheirDeletionIsNoGap() throws Exception {
        Feed feed = TestCluster.newFeed(1);
        try (Producer<byte[], byte[]> producer = TestCluster.producer(Map.of("transactional.id", feed.table()))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(feed.table(), "aborted".getBytes(UTF_8)))
                    .get();
            producer.abortTransaction();
        }
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            table.store(run.next(1));
        }
        deleteBefore(feed, 2);
        feed.publish(List.of("kept"));

        assertThat(SourceRun.drain(feed, table, 1).texts()).containsExactly("kept");
    }

    @Test
    void aRecreatedTopicStartsOverUnderNewKeys() throws Exception {
        Feed feed = feedHolding(3);
        MemoryTable table = SourceRun.drain(feed, new MemoryTable(), 3);
        ADMIN.deleteTopics(List.of(feed.table())).all().get();
        TestCluster.create(feed.table(), 3, Map.of());
        feed.publish(numbered(3, 6));

        assertThat(SourceRun.drain(feed, table, 3).texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 6));
        assertThat(table.keys()).doesNotHaveDuplicates();
    }

    @Test
    void withoutAGroupOnlyNewRecordsAreReadAndReopeningMissesNone() {
        Feed feed = feedHolding(3);
        SourceEndpoint endpoint = new Feed("kafka://" + SERVER.address(), feed.table(), feed.publisher()).endpoint();
        MemoryTable table = new MemoryTable();
        for (int from : List.of(3, 6)) {
            try (SourceRun run = new SourceRun(endpoint, table)) {
                feed.publish(numbered(from, from + 3));
                run.store(from - 2);
            }
        }
        try (SourceRun run = new SourceRun(endpoint, table)) {
            run.store(1);
        }
        assertThat(table.texts()).containsExactlyInAnyOrderElementsOf(numbered(3, 9));
    }

    @Test
    void logsInOverTlsAndNamesWhatIsWrong() {
        Feed feed = feedHolding(1);
        String password = URLEncoder.encode(TestCluster.ODD_PASSWORD, UTF_8).replace("+", "%20");
        String uri = "kafka://127.0.0.1:" + TestCluster.SECURE_PORT + "?group_id=secure&username=loader&password="
                + password + "&tls.ca_file=" + TestCluster.AUTHORITY.certificate();
        Feed secure = new Feed(uri, feed.table(), feed.publisher());

        assertThat(SourceRun.drain(secure, new MemoryTable(), 1).texts()).isEqualTo(numbered(0, 1));
        assertThatThrownBy(secure.with("password=" + PASSWORD).endpoint()::probe)
                .hasMessageContaining("Invalid username or password");
        assertThatThrownBy(new Feed(uri.replace("127.0.0.1", "localhost"), "t", feed.publisher()).endpoint()::probe)
                .hasMessageContaining("another host name");
        assertThatThrownBy(secure.with("topic=missing").endpoint()::probe).hasMessageEndingWith("no topic missing");
    }

    @Test
    void aLoginTurnsTlsOnUnlessThatIsRefusedInSoManyWords() {
        Feed plain = feedHolding(1);
        String uri = "kafka://bare:bare@127.0.0.1:%d?group_id=bare";
        Feed bare = new Feed(uri.formatted(TestCluster.BARE_LOGIN_PORT), plain.table(), plain.publisher());
        Feed untrusted = new Feed(uri.formatted(TestCluster.SECURE_PORT), plain.table(), plain.publisher());

        assertThatThrownBy(untrusted.endpoint()::probe).hasMessageContaining("no trusted authority");
        assertThat(SourceRun.drain(bare.with("tls.required=false"), new MemoryTable(), 1)
                        .texts())
                .isEqualTo(numbered(0, 1));
    }

    @Test
    void logsInWithScram() throws Exception {
        ScramCredentialInfo kind = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
        ADMIN.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion("salted", kind, PASSWORD)))
                .all()
                .get();
        Feed plain = feedHolding(1);
        String uri = "kafka://salted:%s@127.0.0.1:%d?group_id=scram&sasl_mechanism=scram-sha-512&tls.ca_file=%s"
                .formatted(PASSWORD, TestCluster.SECURE_PORT, TestCluster.AUTHORITY.certificate());

        assertThat(SourceRun.drain(new Feed(uri, plain.table(), plain.publisher()), new MemoryTable(), 1)
                        .texts())
                .isEqualTo(numbered(0, 1));
    }

    private static void deleteBefore(Feed feed, long offset) throws Exception {
        ADMIN.deleteRecords(Map.of(new TopicPartition(feed.table(), 0), RecordsToDelete.beforeOffset(offset)))
                .all()
                .get();
    }
}
