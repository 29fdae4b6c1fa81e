package dev.millrace.connectors.aws.internal;

import static dev.millrace.connectors.contract.internal.Feed.numbered;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.connectors.contract.internal.Feed;
import dev.millrace.connectors.contract.internal.MemoryTable;
import dev.millrace.connectors.contract.internal.RedeliveringSourceContract;
import dev.millrace.connectors.contract.internal.SourceRun;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.testkit.Ports;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.elasticmq.rest.sqs.SQSRestServer;
import org.elasticmq.rest.sqs.SQSRestServerBuilder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.MessageAttributeValue;

/** Every URI that is opened here has keys and a loopback address, so the SDK never looks elsewhere. */
class SqsSourceTest extends RedeliveringSourceContract {
    private static final int PORT = Ports.free();
    private static final List<String> QUEUES = new ArrayList<>();
    private static SQSRestServer server;
    private static SqsClient client;

    @BeforeAll
    static void start() {
        server = SQSRestServerBuilder.withInterface(Ports.HOST).withPort(PORT).start();
        server.waitUntilStarted();
        client = new SqsService(ConnectorUri.parse(uri(PORT)), "any").client();
    }

    @AfterAll
    static void stop() {
        client.close();
        server.stopAndWait();
    }

    private static String uri(int port) {
        return "aws+mqb://?region=us-east-1&access_key=key&secret_key=" + PASSWORD + "&endpoint_url=http://127.0.0.1:"
                + port;
    }

    private static String create(String name, int visibilitySeconds) {
        return client.createQueue(queue -> queue.queueName(name)
                        .attributesWithStrings(Map.of("VisibilityTimeout", Integer.toString(visibilitySeconds))))
                .queueUrl();
    }

    @Override
    protected Feed newFeed() {
        return newFeed(4);
    }

    private static Feed newFeed(int visibilitySeconds) {
        String name = "q" + UUID.randomUUID();
        QUEUES.add(name);
        String url = create(name, visibilitySeconds);
        return new Feed(
                uri(PORT),
                url,
                payloads -> payloads.forEach(payload ->
                        client.sendMessage(message -> message.queueUrl(url).messageBody(new String(payload, UTF_8)))));
    }

    /** ElasticMQ keeps its queues in memory only. */
    @Override
    protected void restartServer() {
        stop();
        start();
        QUEUES.forEach(name -> create(name, 4));
    }

    @Override
    protected String uriAt(int port) {
        return uri(port);
    }

    @Test
    void whatWasCommittedIsDeletedAndTheRestIsHandedBackAtOnce() {
        Feed feed = newFeed(3600);
        feed.publish(numbered(0, 30));
        MemoryTable table = new MemoryTable();
        try (SourceRun run = new SourceRun(feed.endpoint(), table)) {
            run.store(15);
            run.next(15);
        }

        assertThat(SourceRun.drain(feed, table, 15).texts()).containsExactlyInAnyOrderElementsOf(numbered(0, 30));
        assertThat(client.getQueueAttributes(
                                queue -> queue.queueUrl(feed.table()).attributeNamesWithStrings("All"))
                        .attributesAsStrings())
                .containsEntry("ApproximateNumberOfMessages", "0")
                .containsEntry("ApproximateNumberOfMessagesNotVisible", "0");
    }

    /** A message that was received that often goes to another queue. */
    private static Feed redriving(int receives) {
        Feed feed = newFeed(3600);
        String arn = client.getQueueAttributes(queue ->
                        queue.queueUrl(create("d" + UUID.randomUUID(), 30)).attributeNamesWithStrings("QueueArn"))
                .attributesAsStrings()
                .get("QueueArn");
        client.setQueueAttributes(queue -> queue.queueUrl(feed.table())
                .attributesWithStrings(Map.of(
                        "RedrivePolicy",
                        "{\"deadLetterTargetArn\":\"%s\",\"maxReceiveCount\":%d}".formatted(arn, receives))));
        return feed;
    }

    @Test
    void limitsUseUpNoReceivesAndADestinationThatCommitsNothingOnlyOne() {
        Feed feed = redriving(1);
        feed.publish(numbered(0, 30));
        try (SourceRun failed = new SourceRun(feed.endpoint(), new MemoryTable())) {
            assertThat(failed.next(30).entries()).hasSize(1);
        }
        MemoryTable table = new MemoryTable();

        List.of(1, 3, 12, 13).forEach(limit -> SourceRun.drain(feed, table, limit));

        assertThat(table.texts()).hasSize(29).doesNotHaveDuplicates();
    }

    @Test
    void aBatchDoesNotReceiveItsOwnMessagesOverAndOver() {
        Feed feed = newFeed(0);
        feed.publish(numbered(0, 1));
        try (SourceRun failed = new SourceRun(feed.endpoint(), new MemoryTable())) {
            failed.next(500);
        }

        String count = client.receiveMessage(request ->
                        request.queueUrl(feed.table()).waitTimeSeconds(5).messageSystemAttributeNamesWithStrings("All"))
                .messages()
                .get(0)
                .attributesAsStrings()
                .get("ApproximateReceiveCount");
        assertThat(Integer.parseInt(count)).isBetween(2, 3);
    }

    @Test
    void aQueueIsFoundByItsNameOrAtItsUrlsOwnHost() {
        Feed feed = newFeed(3600);
        feed.publish(numbered(0, 2));
        MemoryTable table = new MemoryTable();

        SourceRun.drain(feed.with("queue_url=" + QUEUES.get(QUEUES.size() - 1)), table, 1);
        assertThat(feed.table()).matches("http://(127.0.0.1|localhost):" + PORT + "/.*");
        SourceRun.drain(feed.with("endpoint_url=&wait_time_seconds=0"), table, 1);

        assertThat(table.provenances())
                .extracting(Provenance::source)
                .containsOnly(table.provenances().get(0).source());
        assertThatThrownBy(feed.with("queue_url=missing").endpoint()::probe).hasMessageContaining("does not exist");
    }

    @ParameterizedTest
    @CsvSource({"false, false, aGk=, aGk=", "false, true, aGk=, hi", "true, false, aGk=, hi", "true, true, {}, {}"})
    void aBodyIsDecodedWhenItIsMarkedOrAllAre(boolean all, String marked, String body, String expected) {
        Feed feed = newFeed();
        MessageAttributeValue mark = MessageAttributeValue.builder()
                .dataType("String")
                .stringValue(marked)
                .build();
        String id = client.sendMessage(message -> message.queueUrl(feed.table())
                        .messageBody(body)
                        .messageAttributes(Map.of("aws_binary_encoded", mark)))
                .messageId();

        MemoryTable table = SourceRun.drain(feed.with("binary_payload_mode=" + all), new MemoryTable(), 1);

        assertThat(table.texts()).containsExactly(expected);
        assertThat(table.provenances().get(0).id()).isEqualTo(id);
        assertThat(table.provenances().get(0).metadata()).containsEntry("aws_binary_encoded", marked);
    }

    @ParameterizedTest
    @CsvSource({
        "https://sqs.eu-west-1.amazonaws.com/1/q, eu-west-1",
        "https://us-gov-east-1.queue.amazonaws.com/1/q, us-gov-east-1",
        "https://vpce-1.sqs.cn-north-1.vpce.amazonaws.com.cn/1/q, cn-north-1"
    })
    void theRegionIsReadFromTheUrlWithoutConnecting(String url, String region) {
        assertThat(new SqsService(ConnectorUri.parse("aws://"), url).toString()).startsWith("SQS in " + region + " at");
    }

    @ParameterizedTest
    @CsvSource({
        "secret_key=, secret_key",
        "queue_url=ftp://x/q, queue_url",
        "endpoint_url=no url, endpoint_url",
        "wait_time_seconds=21, wait_time_seconds",
        "tls.required=true, https://"
    })
    void whatCanNeverWorkIsRefused(String query, String named) {
        assertThatThrownBy(new Feed(uri(PORT), "q", payloads -> {}).with(query)::endpoint)
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(named);
    }
}
