package dev.millrace.server.internal.integrations;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.TargetRequest;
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
import java.util.Optional;
import java.util.function.Function;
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
    private static final int MAX_BODY_CHARACTERS = 10_000;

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
     * @param body what a webhook would be sent of it
     * @param key its series, as a JSON object, if a step goes by that
     * @param step the one that dropped it
     */
    public record Outcome(
            @Nullable Integer index,
            String fate,
            @Nullable Instant time,
            @Nullable String content,
            @Nullable String body,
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

    /** The bodies that the request's destination makes, if it makes any. */
    public static Optional<Function<DataRecord, String>> bodiesFor(TargetRequest request) {
        return Destinations.find(request.settings().uri()).flatMap(destination -> destination.bodies(request));
    }

    public static ShapingPreview of(
            Entry entry, Predicate<String> topics, SeriesSteps steps, Optional<Function<DataRecord, String>> bodies) {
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
        records.forEach(record -> outcomes.add(made(record, steps, bodies)));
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
        return new Outcome(shown(index), Units.show(Fate.DROPPED), null, null, null, null, step, reason);
    }

    private static Outcome made(DataRecord record, SeriesSteps steps, Optional<Function<DataRecord, String>> bodies) {
        try {
            byte[] json = record.json();
            String content = json == null ? record.content().text() : new String(json, UTF_8);
            return new Outcome(
                    shown(record.index()),
                    Units.show(Fate.KEPT),
                    record.time(),
                    content,
                    bodies.map(body -> Printable.cut(body.apply(record), MAX_BODY_CHARACTERS))
                            .orElse(null),
                    steps.seriesOf(record),
                    null,
                    null);
        } catch (BadEntryException e) {
            return new Outcome(
                    shown(record.index()), Units.show(Fate.BAD), null, null, null, null, null, e.getMessage());
        }
    }

    private static @Nullable Integer shown(int index) {
        return index == DataRecord.WHOLE ? null : index;
    }

    public long count(Fate fate) {
        return outcomes.stream().filter(outcome -> outcome.is(fate)).count();
    }
}
