package dev.millrace.sql.internal.automatic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.TestedDatabase;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An automatic table called {@code t}, and what a user would read from it. */
public final class Landed implements AutoCloseable {
    static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    final TestDestination target;
    private final AtomicInteger sent = new AtomicInteger();

    Landed(TestedDatabase tested) {
        target = tested.open();
    }

    public static Rows rows(Origin origin, String... topics) {
        return new AutomaticRows(TableName.of("t"), origin, TopicSelector.parse(List.of(topics), List.of()));
    }

    Sink writer(Rows rows) {
        return target.destination().sink("test", rows);
    }

    /** One batch, by a writer that has just started. */
    List<String> send(String... payloads) {
        return send(writer(rows(Origin.BROKER)), payloads);
    }

    List<String> send(Sink writer, String... payloads) {
        return commit(
                writer,
                Stream.of(payloads)
                        .<Entry>map(payload -> Entries.message(sent.getAndIncrement(), payload))
                        .toList());
    }

    /** Returns the reasons for what was refused. */
    public static List<String> commit(Sink writer, List<Entry> entries) {
        return commit(writer, entries, Format.JSON);
    }

    static List<String> commit(Sink writer, List<Entry> entries, Format format) {
        List<String> reasons = new ArrayList<>();
        writer.commit(
                RecordBatch.of(new Batch(entries, Map.of()), new PayloadDecoder(format)),
                (record, reason, code) -> reasons.add(reason));
        return reasons;
    }

    /** The columns that hold keys. */
    List<String> columns() {
        return target.destination().transaction(session -> session.columns(TableName.of("t"))).stream()
                .map(Session.Existing::name)
                .filter(name -> !List.of("_id", "_time", "_topic").contains(name))
                .toList();
    }

    List<String> select(String columns) {
        return target.rows("SELECT " + columns + " FROM t ORDER BY _time");
    }

    /** For each row, the values that are not null by their keys' paths, wherever they were put. */
    List<Map<String, Object>> leaves() {
        return target.destination().transaction(session -> {
            List<String[]> columns = session.query(
                    "SELECT column_name, coalesce(source_key, column_name), value_type FROM millrace_columns"
                            + " WHERE source_key IS NOT NULL OR column_name = '_overflow'",
                    row -> new String[] {row.getString(1), row.getString(2), row.getString(3)});
            return session.query("SELECT * FROM t ORDER BY _time", row -> {
                Map<String, Object> leaves = new TreeMap<>();
                for (String[] column : columns) {
                    String text = row.getString(column[0]);
                    if (text != null && column[1].equals("_overflow")) {
                        collect("", JSON.readTree(text), leaves);
                    } else if (text != null) {
                        assertThat(leaves.put(column[1], read(row, column[0], column[2])))
                                .isNull();
                    }
                }
                return leaves;
            });
        });
    }

    private static Object read(ResultSet row, String column, String type) throws SQLException {
        return switch (type) {
            case "bool" -> row.getBoolean(column);
            case "bigint", "decimal" -> new BigDecimal(row.getString(column)).stripTrailingZeros();
            case "double" -> new BigDecimal(NumberOutput.toString(row.getDouble(column), true)).stripTrailingZeros();
            case "json" -> plain(JSON.readTree(row.getString(column)));
            case "timestamp" ->
                row.getObject(column) instanceof String text
                        ? Instant.parse(text)
                        : row.getObject(column, OffsetDateTime.class).toInstant();
            default -> row.getString(column);
        };
    }

    static void collect(String path, JsonNode node, Map<String, Object> leaves) {
        if (node.isObject() && (!node.isEmpty() || path.isEmpty())) {
            node.forEachEntry((name, member) ->
                    collect(path + "/" + name.replace("~", "~0").replace("/", "~1"), member, leaves));
        } else if (!node.isNull()) {
            leaves.put(path, plain(node));
        }
    }

    /** In a form whose equality is that of the values. */
    private static Object plain(JsonNode node) {
        return switch (node.getNodeType()) {
            case NUMBER -> node.decimalValue().stripTrailingZeros();
            case STRING -> node.asString();
            case BOOLEAN -> node.asBoolean();
            case ARRAY -> node.valueStream().map(Landed::plain).toList();
            case OBJECT ->
                node.propertyStream().collect(Collectors.toMap(Map.Entry::getKey, member -> plain(member.getValue())));
            default -> Optional.empty();
        };
    }

    @Override
    public void close() {
        target.close();
    }
}
