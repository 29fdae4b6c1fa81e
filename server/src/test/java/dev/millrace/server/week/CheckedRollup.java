package dev.millrace.server.week;

import dev.millrace.server.week.CheckedTable.Place;
import dev.millrace.server.week.PlantMessage.Facts;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * A rollup, which must be what the model makes of the messages that have landed.
 *
 * @param integration that feeds it
 * @param witness a table that is checked itself, and has a row for just the same messages. It tells which of the unanswered landed
 * @param query gives each bucket's name, and its count, minimum, maximum and sum as one text
 * @param bucket the name of a message's
 */
record CheckedRollup(
        String integration,
        String witness,
        String query,
        Function<Facts, String> bucket,
        ToLongFunction<Facts> number) {
    /** The records' own time: long ago, and all over a few minutes, so that nearly each is late. */
    static final String TIME = "1600000200 + $number(topic.n) % 13 * 20";

    static final List<CheckedRollup> ALL = List.of(
            // The model knows no message's arrival, so the hours are taken together.
            new CheckedRollup(
                    "readings",
                    "readings",
                    "SELECT 0, concat_ws(' ', sum(value_count), min(value_min)::bigint, max(value_max)::bigint,"
                            + " round(sum(value_avg * value_count))::bigint) FROM readings_1h WHERE unit = 'W'",
                    message -> "0",
                    Facts::number),
            ofLevels("summed_here", "automatic_here", "1m", 60),
            ofLevels("summed_changes", "automatic_here", "1m", 60),
            ofLevels("summed_there", "summed_there", "1m", 60),
            ofLevels("summed_there", "summed_there", "2m", 120));

    private static CheckedRollup ofLevels(String table, String witness, String every, int seconds) {
        return new CheckedRollup(
                table,
                witness,
                "SELECT extract(epoch FROM time)::bigint, concat_ws(' ', level_count, level_min::bigint, level_max::bigint,"
                        + " round(level_avg * level_count)::bigint) FROM " + table + "_" + every,
                message -> "" + (1_600_000_200 + message.number() % 13 * 20) / seconds * seconds,
                Facts::level);
    }

    Place place() {
        return CheckedTable.named(integration).place();
    }
}
