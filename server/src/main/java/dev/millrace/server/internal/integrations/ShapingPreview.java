package dev.millrace.server.internal.integrations;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.shape.internal.series.SeriesSteps;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one entry would become. Nothing is stored.
 *
 * @param outcomes for each record in turn, whether it is kept, dropped or bad
 * @param notes what the steps with state would do with later messages
 * @param first the first record that is kept
 */
public record ShapingPreview(
        List<Outcome> outcomes,
        List<String> notes,
        @Nullable DataRecord first) {
    public enum Fate {
        KEPT,
        DROPPED,
        BAD
    }

    /**
     * One record.
     *
     * @param index null unless the message was split
     * @param content what a destination would be given: JSON, or the payload as text
     * @param key its series, as a JSON object, if a step goes by that
     * @param step the one that dropped it
     */
    public record Outcome(
            @Nullable Integer index,
            String fate,
            @Nullable Instant time,
            @Nullable String content,
            @Nullable String key,
            @Nullable String step,
            @Nullable String reason) {
        public boolean is(Fate wanted) {
            return fate.equals(Units.show(wanted));
        }
    }

    /** For a message that arrives now. */
    public static Message sample(String topic, byte[] payload, String node) {
        return new Message(
                "example",
                System.currentTimeMillis(),
                node,
                Client.UNKNOWN,
                topic,
                payload,
                1,
                false,
                MessageProperties.NONE,
                null);
    }

    public static ShapingPreview of(Entry entry, Predicate<String> topics, SeriesSteps steps) {
        if (entry instanceof Message message && !topics.test(message.topic())) {
            return new ShapingPreview(
                    List.of(dropped(DataRecord.WHOLE, "topics", "the topic is not selected")), List.of(), null);
        }
        List<DataRecord> records = new ArrayList<>();
        List<Outcome> outcomes = new ArrayList<>();
        steps.rehearsal().decode(entry, records, (index, step, reason) -> outcomes.add(dropped(index, step, reason)));
        if (records.size() == 1
                && records.get(0).index() == DataRecord.WHOLE
                && records.get(0).fault() != null) {
            // A limit can refuse a whole message after some of it was dropped.
            outcomes.clear();
        }
        records.forEach(record -> outcomes.add(made(record, steps)));
        outcomes.sort(Comparator.comparing(outcome -> Objects.requireNonNullElse(outcome.index(), DataRecord.WHOLE)));
        return new ShapingPreview(
                outcomes,
                steps.notes(),
                records.stream()
                        .filter(record -> record.fault() == null)
                        .findFirst()
                        .orElse(null));
    }

    private static Outcome dropped(int index, String step, String reason) {
        return new Outcome(shown(index), Units.show(Fate.DROPPED), null, null, null, step, reason);
    }

    private static Outcome made(DataRecord record, SeriesSteps steps) {
        try {
            byte[] json = record.json();
            String content = json == null ? record.content().text() : new String(json, UTF_8);
            return new Outcome(
                    shown(record.index()),
                    Units.show(Fate.KEPT),
                    record.time(),
                    content,
                    steps.seriesOf(record),
                    null,
                    null);
        } catch (BadEntryException e) {
            return new Outcome(shown(record.index()), Units.show(Fate.BAD), null, null, null, null, e.getMessage());
        }
    }

    private static @Nullable Integer shown(int index) {
        return index == DataRecord.WHOLE ? null : index;
    }

    public long count(Fate fate) {
        return outcomes.stream().filter(outcome -> outcome.is(fate)).count();
    }
}
