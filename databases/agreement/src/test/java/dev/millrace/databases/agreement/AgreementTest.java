package dev.millrace.databases.agreement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.automatic.AutomaticRows;
import dev.millrace.sql.internal.automatic.Origin;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.testkit.MariaDb;
import dev.millrace.testkit.Postgres;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sends the same seeded values to every database. {@code -Dseed=N} tries others, and {@code -Dvalues=N} more. */
class AgreementTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int VALUES = Integer.getInteger("values", 40);

    /** Enough rows for each bulk path, and few enough for any number of them to be bad. */
    private static final int BATCH = 60;

    private static final List<String> WORDS = List.of(
            "true",
            "false",
            "null",
            "\"on\"",
            "\"OFF\"",
            "\"\"",
            "\"warm\"",
            "\"0x10\"",
            "\"1_000\"",
            "\"1,5\"",
            "\"é\\t\\\\N\"",
            "0",
            "1",
            "1.0",
            "9223372036854775807",
            "9223372036854775808",
            "1e400",
            "\"now\"",
            "\"2026-02-30\"");

    private static List<TestDestination> targets;

    @BeforeAll
    static void open() {
        targets = List.of(
                TestDestination.owning(Postgres.shared().createDatabase()),
                TestDestination.inFile("duckdb"),
                TestDestination.inFile("sqlite"),
                TestDestination.at(MariaDb.shared().uri(MariaDb.shared().createDatabase()))
                        .respelling(sql -> sql.replace("timestamptz", "datetime(6)")));
    }

    @AfterAll
    static void close() {
        targets.forEach(TestDestination::close);
    }

    private static String value(Random random) {
        String number = BigDecimal.valueOf(random.nextLong(-99_999, 99_999), random.nextInt(-1, 5))
                .toPlainString();
        Instant time = Instant.ofEpochSecond(
                random.nextLong(1_000_000_000, 4_000_000_000L), random.nextInt(1000) * 1_000_000L);
        return switch (random.nextInt(10)) {
            case 0, 1 -> number;
            case 2 -> '"' + number + '"';
            case 3 -> random.nextInt(-20, 3) + List.of("", ".0", ".5", "e1").get(random.nextInt(4));
            case 4 -> "" + (random.nextBoolean() ? time.getEpochSecond() : time.toEpochMilli());
            case 5 ->
                "\""
                        + time.plusNanos(random.nextBoolean() ? random.nextInt(1000) : 0)
                                .atOffset(ZoneOffset.ofHours(random.nextInt(-1, 2)))
                        + '"';
            case 6 -> "\"%02d-%02d-26 10:00:00\"".formatted(random.nextInt(1, 13), random.nextInt(1, 13));
            case 7 -> Double.toString(random.nextGaussian());
            default -> WORDS.get(random.nextInt(WORDS.size()));
        };
    }

    private static List<Entry> messages(Random random) {
        return IntStream.range(0, VALUES)
                .<Entry>mapToObj(i -> Entries.message(i, "{\"k\":" + i + ",\"v\":" + value(random) + "}"))
                .toList();
    }

    /** What became of each message, by its number. */
    private static Map<Integer, String> refusals(TestDestination target, Rows rows, List<Entry> entries) {
        Map<Integer, String> outcomes = new TreeMap<>();
        for (int from = 0; from < entries.size(); from += BATCH) {
            target.commit(rows, entries.subList(from, Math.min(entries.size(), from + BATCH)))
                    .forEach(letter ->
                            outcomes.put(Integer.valueOf(letter.entry().id()), "refused: " + letter.reason()));
        }
        return outcomes;
    }

    /** Adds what a column holds, in one spelling for all drivers. */
    private static void read(
            TestDestination target, String table, String column, String type, Map<Integer, String> to) {
        Dialect dialect = target.dialect();
        String value =
                type.startsWith("timestamp") ? dialect.epochMillis(dialect.quote(column)) : dialect.quote(column);
        target.destination()
                .transaction(session -> session.query("SELECT k, " + value + " FROM " + table, row -> {
                    String text = row.getObject(2) == null
                            ? "null"
                            : switch (type) {
                                case "boolean", "bool" -> "" + row.getBoolean(2);
                                case "double precision", "double", "numeric(6, 2)" -> "" + row.getDouble(2);
                                case "decimal" ->
                                    new BigDecimal(row.getString(2))
                                            .stripTrailingZeros()
                                            .toString();
                                default -> row.getString(2);
                            };
                    return to.merge(row.getInt(1), column + " = " + text, (before, more) -> before + ", " + more);
                }));
    }

    private static void assertAgree(List<Entry> entries, Function<TestDestination, Map<Integer, String>> run) {
        List<Map<Integer, String>> outcomes = targets.stream().map(run).toList();
        assertThat(outcomes.get(0).values())
                .anyMatch(outcome -> !outcome.startsWith("refused") && !outcome.endsWith("null"));
        assertThat(IntStream.range(0, entries.size())
                        .filter(i -> outcomes.stream()
                                        .map(each -> each.get(i))
                                        .distinct()
                                        .count()
                                > 1)
                        .mapToObj(i -> new String(((Message) entries.get(i)).payload(), UTF_8) + " became "
                                + outcomes.stream().map(each -> each.get(i)).toList()))
                .as("seed %d", SEED)
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            bigint => VALUES (${payload.k}, ${payload.v})
            numeric(6, 2) => VALUES (${payload.k}, ${payload.v})
            double precision => VALUES (${payload.k}, ${payload.v})
            double precision => VALUES (${payload.k}, coalesce(${payload.v}, 0))
            boolean => VALUES (${payload.k}, ${payload.v})
            timestamptz => VALUES (${payload.k}, ${payload.v})
            date => VALUES (${payload.k}, ${payload.v})
            text => VALUES (${payload.k}, ${payload.v})
            boolean => SELECT ${payload.k}, ${payload.v} > -15
            """)
    void byTemplate(String type, String source) {
        List<Entry> entries = messages(new Random(SEED));
        assertAgree(entries, target -> {
            target.execute("DROP TABLE IF EXISTS t", "CREATE TABLE t (k integer, v " + type + ")");
            Rows rows = target.template("INSERT INTO t " + source);
            Map<Integer, String> outcomes = refusals(target, rows, entries);
            // The search for bad rows has taken the slow path. Without them, and more than once, the rest take the fast
            // one.
            List<Entry> good = entries.stream()
                    .filter(entry -> !outcomes.containsKey(Integer.valueOf(entry.id())))
                    .toList();
            assertThat(refusals(
                            target,
                            rows,
                            Collections.nCopies(1 + BATCH / good.size(), good).stream()
                                    .flatMap(List::stream)
                                    .toList()))
                    .isEmpty();
            read(target, "(SELECT DISTINCT * FROM t) AS d", "v", type, outcomes);
            return outcomes;
        });
    }

    @Test
    void byAutomaticTable() {
        List<Entry> entries = messages(new Random(SEED));
        assertAgree(entries, target -> {
            Rows rows =
                    new AutomaticRows(TableName.of("auto"), Origin.BROKER, TopicSelector.parse(List.of(), List.of()));
            Map<Integer, String> outcomes = refusals(target, rows, entries);
            target
                    .rows(
                            "SELECT column_name, value_type FROM millrace_columns WHERE source_key IS NOT NULL AND column_name <> 'k'")
                    .stream()
                    .sorted()
                    .map(row -> row.split("\\|", -1))
                    .forEach(column -> read(target, "auto", column[0], column[1], outcomes));
            return outcomes;
        });
    }
}
