package dev.millrace.server.week;

import static dev.millrace.server.week.MessageKind.DOCUMENT;
import static dev.millrace.server.week.MessageKind.IMAGE;
import static dev.millrace.server.week.MessageKind.READING;
import static dev.millrace.server.week.MessageKind.STATE;
import static dev.millrace.server.week.MessageKind.STRAY;
import static dev.millrace.server.week.MessageKind.VIDEO;

import dev.millrace.server.week.PlantMessage.Facts;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * A table and the integration of its name that fills it. A feature joins the week by adding one to {@link #ALL}.
 *
 * @param create empty if Millrace makes the table
 * @param fields the integration's, but for its name and destination; empty for a built-in one
 * @param query gives two columns for each row: the number of its message, and its content as text. If the
 *     table is both strict and replayed, a third says when the row was written, in milliseconds
 * @param rows the contents that the query must give for a message, in any order, and none if it is not selected. A dead
 *     letter may stand for the first
 */
record CheckedTable(
        String name,
        Place place,
        Set<Trait> traits,
        String create,
        List<Object> fields,
        String query,
        Function<Facts, List<String>> rows) {
    enum Place {
        EMBEDDED,
        POSTGRES
    }

    enum Trait {
        /** A replay adds only what is missing. A statement with no conflict clause would write its rows again. */
        REPLAYED,
        /** It is in PostgreSQL, and its constraint {@code plausible} makes dead letters of negative levels. */
        STRICT,
        /** Its rows are not checked, since {@code keep} or {@code on_change} takes some away. A {@link CheckedRollup} is. */
        THINNED,
        /** It is in PostgreSQL, and its integration is in the settings file, so only a reload changes it. */
        DECLARED
    }

    static final List<String> PLANT = List.of("plant/{kind}/{n}");
    static final String PLAUSIBLE = "CONSTRAINT plausible CHECK (level >= 0)";

    private static final String FIELDS = "SELECT n::bigint, level || ':' || md5(note)";
    private static final String VALUES = "VALUES (${topic.n}, ${payload.level}, ${payload.note})";

    static final List<CheckedTable> ALL = List.of(
            new CheckedTable(
                    "messages",
                    Place.EMBEDDED,
                    Set.of(Trait.REPLAYED),
                    "",
                    List.of(),
                    """
                    SELECT if(topic = 'meter/state', payload, split_part(topic, '/', -1))::bigint,
                           if(is_base64, md5(from_base64(payload)), md5(payload))
                    FROM messages WHERE topic NOT LIKE 'homeassistant/%'""",
                    oneRow(Facts::digest, READING, DOCUMENT, IMAGE, STATE, STRAY)),
            new CheckedTable(
                    "readings",
                    Place.EMBEDDED,
                    Set.of(Trait.REPLAYED),
                    "",
                    List.of(),
                    "SELECT value::bigint, unit FROM readings WHERE device_id <> '" + Archivist.BOILER + "'",
                    oneRow(message -> "W", STATE)),
            automatic("automatic_here", Place.EMBEDDED, Trait.REPLAYED),
            automatic("automatic_there", Place.POSTGRES, Trait.REPLAYED, Trait.DECLARED),
            new CheckedTable(
                    "seen",
                    Place.EMBEDDED,
                    Set.of(Trait.REPLAYED),
                    "CREATE TABLE seen (n bigint PRIMARY KEY, digest text)",
                    List.of(
                            "topics",
                            List.of("camera/+/{n}", "plant/document/{n}"),
                            "sql",
                            "INSERT INTO seen VALUES (${topic.n}, md5(${payloadBytes})) ON CONFLICT DO NOTHING"),
                    "SELECT n, digest FROM seen",
                    oneRow(Facts::digest, DOCUMENT, IMAGE, VIDEO)),
            new CheckedTable(
                    "footage",
                    Place.POSTGRES,
                    Set.of(),
                    "CREATE TABLE footage (n bigint, digest text)",
                    List.of(
                            "topics",
                            List.of("camera/+/{n}"),
                            "sql",
                            "INSERT INTO footage VALUES (${topic.n}, md5(${payloadBytes}))"),
                    "SELECT n, digest FROM footage",
                    oneRow(Facts::digest, IMAGE, VIDEO)),
            new CheckedTable(
                    "parts_here",
                    Place.EMBEDDED,
                    Set.of(Trait.REPLAYED),
                    "",
                    splitting("table", "parts_here"),
                    "SELECT n::bigint, _index || ':' || level FROM parts_here",
                    parts(READING, DOCUMENT)),
            new CheckedTable(
                    "parts_there",
                    Place.POSTGRES,
                    Set.of(Trait.STRICT),
                    "CREATE TABLE parts_there (n bigint, id text, level int " + PLAUSIBLE + ")",
                    splitting("sql", "INSERT INTO parts_there VALUES (${topic.n}, ${id}, ${columns.level})"),
                    "SELECT n, split_part(id, '.', 2) || ':' || level FROM parts_there",
                    parts(READING, DOCUMENT, STRAY)),
            // Each message ends on the level that the next begins with, so only the very first has a row of index 0.
            new CheckedTable(
                    "changes",
                    Place.EMBEDDED,
                    Set.of(Trait.REPLAYED),
                    "",
                    List.of(
                            "topics",
                            PLANT,
                            "each",
                            "[5000, payload.level, payload.level + 1, 5000]",
                            "columns",
                            Map.of("level", "item"),
                            "key",
                            List.of("kind"),
                            "on_change",
                            Map.of("deadband", 1),
                            "table",
                            "changes"),
                    """
                    SELECT n::bigint, _index || ':' || level FROM changes
                    QUALIFY row_number() OVER (PARTITION BY kind ORDER BY _time, _index) > 1""",
                    message -> Set.of(READING, DOCUMENT).contains(message.kind())
                            ? List.of("1:" + message.level(), "3:5000")
                            : List.of()),
            // Of each message's three records, the second is the last of those with the greatest time.
            new CheckedTable(
                    "newest",
                    Place.POSTGRES,
                    Set.of(Trait.REPLAYED),
                    "",
                    List.of(
                            "topics", PLANT,
                            "each", "[1000, payload.level, 2000]",
                            "time", "item = 2000 ? ts - 1 : ts",
                            "columns", Map.of("level", "item"),
                            "key", List.of("n"),
                            "table", "all_of_newest",
                            "latest", "newest"),
                    "SELECT n::bigint, level::text FROM newest",
                    oneRow(message -> "" + message.level(), READING, DOCUMENT)),
            summed("summed_here", Place.EMBEDDED, Set.of(Trait.REPLAYED, Trait.THINNED), "keep", "1s"),
            summed(
                    "summed_changes",
                    Place.EMBEDDED,
                    Set.of(Trait.REPLAYED, Trait.THINNED),
                    "on_change",
                    Map.of("deadband", 100)),
            summed("summed_there", Place.POSTGRES, Set.of(Trait.REPLAYED), "keep", "forever"),
            new CheckedTable(
                    "unkeyed",
                    Place.POSTGRES,
                    Set.of(Trait.STRICT),
                    "CREATE TABLE unkeyed (n bigint, level int " + PLAUSIBLE + ", note text)",
                    List.of("topics", PLANT, "sql", "INSERT INTO unkeyed " + VALUES),
                    FIELDS + " FROM unkeyed",
                    oneRow(Facts::fields, READING, DOCUMENT, STRAY)),
            new CheckedTable(
                    "keyed",
                    Place.POSTGRES,
                    Set.of(Trait.STRICT, Trait.REPLAYED),
                    "CREATE TABLE keyed (n bigint PRIMARY KEY, level int " + PLAUSIBLE
                            + ", note text, written timestamptz DEFAULT clock_timestamp())",
                    List.of(
                            "topics",
                            PLANT,
                            "sql",
                            "INSERT INTO keyed (n, level, note) " + VALUES + " ON CONFLICT DO NOTHING"),
                    FIELDS + ", floor(extract(epoch FROM written) * 1000)::bigint FROM keyed",
                    oneRow(Facts::fields, READING, DOCUMENT, STRAY)));

    static CheckedTable named(String name) {
        return ALL.stream().filter(table -> table.name().equals(name)).findAny().orElseThrow();
    }

    private static CheckedTable summed(String name, Place place, Set<Trait> traits, String field, Object value) {
        return new CheckedTable(
                name,
                place,
                traits,
                "",
                List.of(
                        "topics",
                        PLANT,
                        "time",
                        CheckedRollup.TIME,
                        "columns",
                        Map.of("site", "'north'", "level", "payload.level"),
                        "key",
                        List.of("site"),
                        "table",
                        name,
                        "rollups",
                        List.of(Map.of("every", "1m", "keep", "forever")),
                        field,
                        value),
                "SELECT n::bigint, level::text FROM " + name,
                oneRow(message -> "" + message.level(), READING, DOCUMENT));
    }

    static List<CheckedTable> with(Trait trait) {
        return ALL.stream().filter(table -> table.traits().contains(trait)).toList();
    }

    private static Function<Facts, List<String>> oneRow(Function<Facts, String> content, MessageKind... selected) {
        Set<MessageKind> kinds = Set.of(selected);
        return message -> kinds.contains(message.kind()) ? List.of(content.apply(message)) : List.of();
    }

    /** Of three records the second is filtered out, and only the first can be refused. */
    private static List<Object> splitting(String field, String value) {
        return List.of(
                "topics",
                PLANT,
                "each",
                "[payload.level, 5000, payload.level + 1000]",
                "where",
                "item < 5000",
                "columns",
                Map.of("level", "item"),
                field,
                value);
    }

    private static Function<Facts, List<String>> parts(MessageKind... selected) {
        Set<MessageKind> kinds = Set.of(selected);
        return message -> kinds.contains(message.kind())
                ? List.of("0:" + message.level(), "2:" + (message.level() + 1000))
                : List.of();
    }

    private static CheckedTable automatic(String name, Place place, Trait... traits) {
        return new CheckedTable(
                name,
                place,
                Set.of(traits),
                "",
                List.of("topics", PLANT, "table", name),
                FIELDS + " FROM " + name,
                oneRow(Facts::fields, READING, DOCUMENT));
    }

    boolean isMadeThroughTheApi() {
        return !fields.isEmpty() && !traits.contains(Trait.DECLARED);
    }

    boolean mayRefuse(Facts message) {
        return traits.contains(Trait.STRICT) && message.level() < 0;
    }
}
