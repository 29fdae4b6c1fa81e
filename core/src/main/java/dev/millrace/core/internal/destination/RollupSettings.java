package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * One item of {@code rollups}.
 *
 * @param label the length of a bucket as it ends the table's name, such as {@code 1h}
 * @param keep null for that of the table whose rows it sums up
 */
public record RollupSettings(
        String label, Duration every, @Nullable Keep keep) {
    private static final int MAX_ROLLUPS = 8;
    private static final Duration LONGEST = Duration.ofDays(365);

    /** Of a length such as {@code 1h}, with its table's {@code keep}. */
    public static RollupSettings every(String text) {
        Duration every = Units.duration(text, Duration.ofSeconds(1), LONGEST);
        if (every.toMillisPart() != 0) {
            throw Units.expected("a whole number of seconds", text);
        }
        String written = text.toLowerCase(Locale.ROOT);
        return new RollupSettings(written.matches("[1-9]\\d*[smhdwy]") ? written : Units.show(every), every, null);
    }

    public static List<RollupSettings> read(Fields fields, String key) {
        List<RollupSettings> rollups = new ArrayList<>();
        for (Fields item : fields.sections(key)) {
            RollupSettings length = item.parsed("every", RollupSettings::every).orElse(null);
            Keep keep = Keep.read(item, "keep");
            item.rejectUnknown();
            if (length == null) {
                throw item.invalid("every", "is required, as in every: 1h");
            }
            rollups.add(new RollupSettings(length.label, length.every, keep));
        }
        // The environment has no room for objects, and lists the lengths alone.
        if (rollups.isEmpty()) {
            for (String text : fields.texts(key, List.of())) {
                rollups.add(fields.blaming(key, () -> every(text)));
            }
        }
        if (rollups.size() > MAX_ROLLUPS) {
            throw fields.invalid(key, "must hold at most " + MAX_ROLLUPS + " rollups");
        }
        if (rollups.stream().map(RollupSettings::every).distinct().count() < rollups.size()) {
            throw fields.invalid(key, "must not hold the same length twice");
        }
        return List.copyOf(rollups);
    }

    public Keep keepOr(Keep ofTable) {
        return keep == null ? ofTable : keep;
    }

    /** That of the table, and that of each rollup. */
    public static List<Keep> keeps(List<RollupSettings> rollups, Keep ofTable) {
        return Stream.concat(Stream.of(ofTable), rollups.stream().map(rollup -> rollup.keepOr(ofTable)))
                .toList();
    }

    /** As {@link #read} takes them. */
    public static ArrayNode toJson(List<RollupSettings> rollups) {
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        for (RollupSettings rollup : rollups) {
            ObjectNode item = json.addObject().put("every", rollup.label);
            if (rollup.keep != null) {
                item.put("keep", rollup.keep.toString());
            }
        }
        return json;
    }
}
