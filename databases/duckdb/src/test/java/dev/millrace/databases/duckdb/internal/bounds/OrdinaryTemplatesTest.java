package dev.millrace.databases.duckdb.internal.bounds;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.databases.duckdb.internal.bounds.WriteBounds.Objection;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Templates as users write them, none of which the bounds may refuse. Each stores a small message, and is admitted for one of
 * 15 MiB, which is stored too with {@code -Dmillrace.storeLarge=true}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OrdinaryTemplatesTest {
    private static final int LARGE = 15 << 20;
    private static final String TYPED =
            "'[{\"id\":\"VARCHAR\",\"v\":\"DOUBLE\",\"ts\":\"BIGINT\",\"note\":\"VARCHAR\"}]'";

    private final TestDestination target = TestDestination.inFile("duckdb");
    private final String largeBatch = batch(LARGE / 130);
    private final String largeCsv = csv(LARGE / 41);
    private final String largeImage = image(LARGE - 400);

    @BeforeAll
    void createTables() {
        target.execute(
                "CREATE TABLE t (s text, v double)",
                "CREATE TABLE climate (time timestamptz, device text, celsius double)",
                "CREATE TABLE latest (id text PRIMARY KEY, v double, doc text, seen timestamptz DEFAULT now())",
                "INSERT INTO latest (id, doc) SELECT 'd' || i, '{}' FROM range(5000) r(i)",
                "CREATE TABLE devices AS SELECT 'd' || i AS id, 'room ' || i AS room, 1.5 AS gain FROM range(5000) r(i)",
                "CREATE VIEW rooms AS SELECT id, upper(room) AS room FROM devices",
                "CREATE TABLE raw AS SELECT i, CASE WHEN i = 0 THEN to_json(repeat('x', 2000000)) ELSE '{}' END AS doc FROM range(5000) r(i)");
    }

    @AfterAll
    void close() {
        target.close();
    }

    private static String batch(int readings) {
        return IntStream.range(0, readings)
                .mapToObj(
                        i -> "{\"id\":\"d" + i + "\",\"v\":21.5,\"ts\":1772445600,\"note\":\"" + "n".repeat(75) + "\"}")
                .collect(Collectors.joining(",", "{\"site\":\"north\",\"readings\":[", "]}"));
    }

    private static String csv(int lines) {
        return IntStream.range(0, lines)
                .mapToObj(i -> "d" + i + ",21.5,2026-03-02 10:00:00,normal")
                .collect(Collectors.joining("\n"));
    }

    private static String image(int bytes) {
        return "{\"id\":\"d1\",\"n\":3,\"t\":\"02.03.2026\",\"tags\":[\"a\",\"b\"],\"samples\":[1,2,3],\"AM2301\":{\"Temperature\":21.5},"
                + "\"frame\":\"0a1b2c3d\",\"image\":\"" + "AAAA".repeat(bytes / 4) + "\"}";
    }

    static Stream<String> forBatches() {
        return """
                INSERT INTO t SELECT r.id, r.v FROM unnest(from_json(${payload.readings}, @)) u(r)
                INSERT INTO t SELECT r.id, r.v * 1.8 + 32 FROM (SELECT unnest(json_transform(${payload}::JSON->'readings', @)) AS r)
                INSERT INTO t SELECT id, v FROM (SELECT unnest(from_json(${payload.readings}, @), recursive := true))
                INSERT INTO t SELECT value->>'id', (value->>'v')::DOUBLE FROM json_each(${payload}, '$.readings')
                INSERT INTO t SELECT e->>'id', CAST(e->>'v' AS DOUBLE) FROM unnest(json_extract(${payload}, '$.readings[*]')) u(e)
                INSERT INTO t SELECT unnest(json_extract_string(${payload}, '$.readings[*].id')), unnest(json_extract(${payload}, '$.readings[*].v'))
                INSERT INTO t SELECT (${payload}::JSON->>'site') || '/' || (e->>'id'), 1 FROM unnest(${payload.readings}::JSON::JSON[]) u(e)
                WITH j AS (SELECT ${payload}::JSON AS p) INSERT INTO t SELECT p->>'site', (e->>'v')::DOUBLE FROM j, unnest(from_json(p->'readings', '["JSON"]')) u(e)
                INSERT INTO t SELECT d.room, r.v * d.gain FROM unnest(from_json(${payload.readings}, @)) u(r) JOIN devices d ON d.id = r.id
                INSERT INTO t SELECT coalesce(room, lower(value->>'id')), 1 FROM json_each(${payload.readings}) j LEFT JOIN rooms ON rooms.id = (j.value->>'id')
                INSERT INTO t SELECT (SELECT room FROM devices WHERE devices.id = r.id), r.v FROM unnest(from_json(${payload.readings}, @)) u(r)
                INSERT INTO t SELECT r.id, r.v FROM unnest(list_filter(from_json(${payload.readings}, @), x -> x.v > 0)) u(r)
                INSERT INTO t VALUES (${payload.site}, list_avg(list_transform(from_json(${payload.readings}, @), lambda x: x.v * 2)))
                INSERT INTO t VALUES (array_to_string([upper(x.id) FOR x IN from_json(${payload.readings}, @) IF x.v > 20], ','), 1)
                INSERT INTO t SELECT string_agg(r.id, ',' ORDER BY r.ts), median(r.v) FROM unnest(from_json(${payload.readings}, @)) u(r)
                INSERT INTO t SELECT ${payload}, avg((value->>'v')::DOUBLE) FROM json_each(${payload.readings})
                INSERT INTO t SELECT r.id, list_max(list(r.v)) FROM unnest(from_json(${payload.readings}, @)) u(r) GROUP BY r.id
                INSERT INTO t SELECT r.id, r.v - lag(r.v) OVER (PARTITION BY r.id ORDER BY r.ts) FROM unnest(from_json(${payload.readings}, @)) u(r)
                INSERT INTO t SELECT r.id, r.v FROM unnest(from_json(${payload.readings}, @)) u(r) QUALIFY row_number() OVER (PARTITION BY r.id ORDER BY r.ts DESC) = 1
                INSERT INTO t SELECT r.id || '#' || n, r.v FROM unnest(from_json(${payload.readings}, @)) WITH ORDINALITY u(r, n)
                INSERT INTO t SELECT r.id, r.v FROM unnest(from_json(${payload.readings}, @)) u(r) WHERE NOT EXISTS (FROM latest l WHERE l.id = r.id AND l.v = -1)
                INSERT INTO climate SELECT to_timestamp(r.ts), ${topic.device} || '/' || r.id, r.v FROM unnest(from_json(${payload.readings}, @)) u(r)
                INSERT INTO latest (id, v, doc) SELECT value->>'id', (value->>'v')::DOUBLE, value FROM json_each(${payload.readings}) ON CONFLICT (id) DO UPDATE SET v = excluded.v, doc = json_merge_patch(latest.doc, excluded.doc)
                WITH m AS (SELECT unnest(from_json(${payload.readings}, @), recursive := true)) MERGE INTO latest l USING m ON l.id = m.id WHEN MATCHED THEN UPDATE SET v = m.v WHEN NOT MATCHED THEN INSERT (id, v) VALUES (m.id, m.v)
                UPDATE latest SET v = r.v FROM unnest(from_json(${payload.readings}, @)) u(r) WHERE latest.id = r.id
                INSERT INTO t SELECT 'slot', i FROM range(json_array_length(${payload}, '$.readings')::INT) r(i)
                """.replace("@", TYPED).lines();
    }

    static Stream<String> forLines() {
        return """
                INSERT INTO t SELECT split_part(line, ',', 1), split_part(line, ',', 2)::DOUBLE FROM unnest(string_split(${payload}, chr(10))) u(line)
                INSERT INTO climate SELECT strptime(f[3], '%Y-%m-%d %H:%M:%S'), f[1], f[2]::DOUBLE FROM (SELECT string_split(unnest(string_split(trim(${payload}), E'\\n')), ',') AS f)
                INSERT INTO t SELECT room, 1 FROM unnest(string_split(${payload}, chr(10))) u(line) JOIN devices ON id = regexp_extract(line, '^(\\w+),', 1)
                INSERT INTO t SELECT unnest(regexp_extract_all(${payload}, 'd[0-9]+')), 1
                INSERT INTO t SELECT unnest(list_transform(string_split(${payload}, chr(10)), l -> split_part(l, ',', 1))), 1
                INSERT INTO t VALUES (replace(${payload}, ',', ';'), length(regexp_replace(${payload}, '\\s+', ' ', 'g')))
                """.lines();
    }

    static Stream<String> forDocuments() {
        return """
                INSERT INTO climate (time, device, celsius) VALUES (${time}, ${topic.device}, ${payload.AM2301.Temperature})
                INSERT INTO latest (id, seen, v) VALUES (${topic.device}, ${time}, ${payload.AM2301.Temperature}) ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, v = excluded.v
                INSERT INTO t VALUES (${payload}, ${ts})
                INSERT INTO t VALUES (hex(${payloadBytes}), octet_length(from_base64(${payload.image})))
                INSERT INTO t VALUES (sha256(${payload}) || md5(${payload}), 1)
                INSERT INTO t VALUES (json_object('topic', ${topicName}, 'body', ${payload}::JSON), 1)
                INSERT INTO t VALUES (to_json({'id': ${payload.id}, 'tags': ${payload.tags}::JSON::TEXT[]}), 1)
                INSERT INTO t VALUES (MAP {'d1': 'boiler', 'd2': 'pump'}[${payload.id}], struct_pack(a := 1, b := 2).b)
                INSERT INTO t VALUES (map_from_entries([('a', ${payload.id}::TEXT)])::TEXT, cardinality(map(['a'], [1])))
                INSERT INTO t VALUES (json_structure(${payload}::JSON->'AM2301') || json_pretty(${payload}::JSON->'tags'), 1)
                INSERT INTO t VALUES (strftime(strptime(${payload.t}, '%d.%m.%Y'), '%Y-%m-%d'), epoch(${time}::TIMESTAMPTZ))
                INSERT INTO t VALUES (lpad(${payload.id}, ${payload.n}::INT + 2, '0') || repeat('*', ${payload.n} * 2), 1)
                INSERT INTO t VALUES (printf('%s: %.1f', ${payload.id}, 2.5) || format('{:>8}', ${payload.id}), 1)
                INSERT INTO t VALUES (bar(${payload.n}, 0, 10, 20) || parse_filename(${topicName}) || typeof(1), 1)
                INSERT INTO t VALUES (${payload.id}.upper().replace('D', 'device '), list_reduce(${payload.samples}::JSON::DOUBLE[], (a, b) -> a + b))
                INSERT INTO t VALUES (list_reduce(${payload.tags}::JSON::TEXT[], lambda a, b: a || '/' || b), list_aggregate(${payload.samples}::JSON::INT[], 'sum'))
                INSERT INTO t VALUES (list_zip(${payload.tags}::JSON::TEXT[], ${payload.samples}::JSON::INT[])::TEXT, len(list_intersect([1], [1, 2])))
                INSERT INTO t SELECT k, 1 FROM unnest(json_keys(${payload})) u(k)
                INSERT INTO t SELECT key, try_cast(value AS DOUBLE) FROM json_each(${payload}) WHERE type IN ('DOUBLE', 'UBIGINT')
                INSERT INTO t SELECT fullkey, 1 FROM json_tree(${payload.AM2301})
                INSERT INTO t SELECT 'register', ('0x' || substr(${payload.frame}, i * 4 + 1, 4))::INT FROM range(length(${payload.frame}) // 4) r(i)
                INSERT INTO climate SELECT unnest(generate_series(${time}::TIMESTAMPTZ, ${time}::TIMESTAMPTZ + INTERVAL 1 HOUR, INTERVAL 1 MINUTE)), 'a', 1
                INSERT INTO t SELECT tag, x FROM unnest(${payload.tags}::JSON::TEXT[]) a(tag), unnest(${payload.samples}::JSON::INT[]) b(x)
                INSERT INTO t UNPIVOT (SELECT ${payload.n}::DOUBLE AS n, ${payload.AM2301.Temperature}::DOUBLE AS celsius) ON n, celsius INTO NAME s VALUE v
                INSERT INTO t SELECT 'a', ${payload.n} UNION ALL SELECT ${payload}, 2
                INSERT INTO t SELECT room || ${payload}, gain FROM devices WHERE id = ${payload.id}
                INSERT INTO t SELECT 'typical', median(gain) FROM devices WHERE room <> ${payload.id}
                INSERT INTO t SELECT ${payload}, 1 WHERE NOT EXISTS (SELECT 1 FROM raw WHERE (doc->>'id') = ${payload.id})
                INSERT OR REPLACE INTO latest BY NAME SELECT 'camera' AS id, ${payload} AS doc
                UPDATE latest SET doc = json_merge_patch('{}', ${payload}::JSON), v = (SELECT max(gain) FROM devices) WHERE id = 'camera'
                WITH m AS (SELECT 'camera' AS id, ${payload} AS doc) MERGE INTO latest USING m ON latest.id = m.id WHEN MATCHED THEN UPDATE SET doc = m.doc WHEN NOT MATCHED THEN INSERT (id, doc) VALUES (m.id, m.doc)
                WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${payload.n}) INSERT INTO t SELECT 'n' || i, i FROM n
                """.lines();
    }

    @ParameterizedTest
    @MethodSource
    void forBatches(String sql) {
        works(sql, batch(3), largeBatch);
    }

    @ParameterizedTest
    @MethodSource
    void forLines(String sql) {
        works(sql, csv(3), largeCsv);
    }

    @ParameterizedTest
    @MethodSource
    void forDocuments(String sql) {
        works(sql, image(4), largeImage);
    }

    private void works(String sql, String small, String large) {
        assertThat(target.commit(target.template(sql), Entries.messages(small, small)))
                .as(sql)
                .isEmpty();
        if (Boolean.getBoolean("millrace.storeLarge")) {
            // For that join DuckDB keeps the document once for each element, and ends at its own memory limit.
            assertThat(target.commit(target.template(sql), Entries.messages(large)))
                    .as(sql)
                    .extracting(DeadLetter::code)
                    .isEqualTo(sql.contains("FROM j, unnest") ? List.of("Out of Memory") : List.of());
            target.execute("DELETE FROM t", "DELETE FROM climate", "UPDATE latest SET doc = '{}'");
            return;
        }
        Statement statement = Statement.scan(sql, target.dialect().syntax());
        Object[] values = statement.tokens().stream()
                .filter(token -> token.kind() == Token.Kind.PLACEHOLDER)
                .map(token -> valueOf(token.text(), large))
                .toArray();
        Optional<Objection> objection = target.destination()
                .transaction(session -> new WriteBounds(session, statement, 512L << 20)
                        .objection(session, Collections.singletonList(values)));
        assertThat(objection).as(sql).isEmpty();
    }

    private static Object valueOf(String placeholder, String payload) {
        return switch (placeholder) {
            case "payload" -> payload;
            case "payloadBytes" -> payload.getBytes(UTF_8);
            case "payload.readings" -> payload.substring(payload.indexOf('['), payload.length() - 1);
            case "payload.image" -> payload.substring(payload.indexOf("AAAA"), payload.length() - 2);
            case "payload.tags", "payload.samples" -> "[1,2,3]";
            case "payload.AM2301" -> "{\"Temperature\":21.5}";
            case "payload.n", "payload.AM2301.Temperature", "ts" -> 3L;
            case "time" -> Instant.EPOCH;
            default -> "d1";
        };
    }
}
