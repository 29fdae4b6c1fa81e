package dev.millrace.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testkit.MosquittoClients.Subscriber;
import dev.millrace.testkit.Ports;
import java.util.List;
import java.util.UUID;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rig.Shared.class)
class SqlTest {
    private final String root = UUID.randomUUID().toString();
    private final StreamExecutionEnvironment environment = FlinkJob.environment(1, 0);
    private final StreamTableEnvironment tables = StreamTableEnvironment.create(environment);

    /** ROOT in the options stands for this test's own topic. */
    private void create(BrokerUnderTest broker, String name, String columns, String options) {
        tables.executeSql(
                """
                CREATE TABLE %s (%s)
                WITH ('connector' = 'mqtt', 'host' = '%s', 'port' = '%d', 'client_id' = '%s', %s)
                """.formatted(name, columns, Ports.HOST, broker.port(), root + name, options.replace("ROOT", root)));
    }

    private FlinkJob insert(String statement) {
        tables.createStatementSet().addInsertSql(statement).attachAsDataStream();
        return FlinkJob.start(environment);
    }

    @ParameterizedTest
    @EnumSource
    void aQueryReadsAndWritesJsonWithTheTopicAsAColumn(BrokerUnderTest broker) {
        create(
                broker,
                "readings",
                "topic STRING METADATA, celsius DOUBLE",
                "'topic' = 'ROOT/tele/+', 'format' = 'json'");
        create(
                broker,
                "alerts",
                "target STRING METADATA FROM 'topic', kelvin DOUBLE",
                "'topic' = 'ROOT/alerts', 'format' = 'json'");

        try (Subscriber alerts = broker.subscribe(root + "/alerts/#");
                FlinkJob job = insert("""
                        INSERT INTO alerts
                        SELECT CASE WHEN celsius > 100 THEN REPLACE(topic, '/tele/', '/alerts/') END, celsius + 273
                        FROM readings WHERE celsius > 50
                        """)) {
            // An empty payload is how a retained message is cleared.
            broker.publish(
                    root + "/tele/oven",
                    1,
                    List.of("{\"celsius\": 20}", "", "{\"celsius\": 60}", "{\"celsius\": 200}"));

            assertThat(alerts.awaitMessages(2))
                    .containsExactly(root + "/alerts {\"kelvin\":333.0}", root + "/alerts/oven {\"kelvin\":473.0}");
        }
    }

    @Test
    void rawPayloadsAndTheirFlagsBecomeCsv() {
        BrokerUnderTest broker = BrokerUnderTest.MILLRACE;
        create(
                broker,
                "lines",
                "line STRING, qos INT METADATA VIRTUAL, retain BOOLEAN METADATA VIRTUAL",
                "'topic' = 'ROOT/in', 'format' = 'raw', 'qos' = '2', 'shared_group' = 'sql', 'scan.parallelism' = '2'");
        create(broker, "report", "retain BOOLEAN, line STRING, qos INT", "'topic' = 'ROOT/out', 'format' = 'csv'");

        try (Subscriber report = broker.subscribe(root + "/out");
                FlinkJob job = insert("INSERT INTO report SELECT retain, line, qos FROM lines")) {
            broker.publish(root + "/in", 2, List.of("a,b"));

            assertThat(report.awaitMessages(1)).containsExactly(root + "/out false,\"a,b\",2");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'qos' = '1'                                          | topic
            'topic' = 'a/#'                                      | 'topic' of a sink must be without the wildcards
            'topic' = 'a', 'qos' = '3'                           | 'qos' must be from 0 to 2
            'topic' = 'a', 'qos' = 'high'                        | qos
            'topic' = 'a', 'retian' = 'true'                     | retian
            """)
    void aWrongOptionIsNamedWhenTheJobIsBuiltAndThePasswordIsNot(String options, String named) {
        create(
                BrokerUnderTest.MILLRACE,
                "wrong",
                "line STRING",
                options + ", 'format' = 'raw', 'password' = 'hunter2'");

        assertThatThrownBy(() -> tables.explainSql("INSERT INTO wrong VALUES ('x')"))
                .satisfies(e -> assertThat(ExceptionUtils.stringifyException(e)).doesNotContain("hunter2"))
                .cause()
                .hasMessageContaining(named);
    }
}
