package dev.millrace.shape.internal.series;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.destination.DeferredTarget;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.shape.internal.RecordDecoders;
import dev.millrace.shape.internal.Shaped;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class OnChangeTest {
    private SeriesFlow flow;

    private void start(String settings, int maxKeys) {
        TargetRequest request =
                Shaped.request(ShapeSettings.read(Fields.of(JsonMapper.shared().readTree(Shaped.json(settings)))));
        Target unopened = new DeferredTarget(() -> null, Delivery.AT_LEAST_ONCE);
        flow = new SeriesSteps(request, RecordDecoders.of(request, RunOptions.Format.JSON), maxKeys)
                .live(
                        new SeriesHome(unopened, () -> "test", SeriesStore.NONE, UUID::randomUUID),
                        new ListeningTime(InstantSource.system(), ListeningTime::steadyMillis));
    }

    /** For each record a + if it passes and a ! if it is bad, and a - for a payload of which none passes. */
    private String verdicts(String settings, String... payloads) {
        start(settings, SeriesState.MAX_KEYS);
        return more(payloads);
    }

    private String more(String... payloads) {
        StringBuilder verdicts = new StringBuilder();
        for (String payload : payloads) {
            List<DataRecord> records = new ArrayList<>();
            flow.decoder().decode(Shaped.message(Shaped.json(payload).getBytes(UTF_8)), records);
            records.forEach(record -> verdicts.append(record.fault() == null ? '+' : '!'));
            verdicts.append(records.isEmpty() ? "-" : "");
        }
        return verdicts.toString();
    }

    @Test
    void valuesAreComparedAndNotTheirSpelling() {
        assertThat(verdicts(
                        "{'on_change': {}}",
                        "{'a': 1, 'b': {'c': 'x'}}",
                        "{'b': {'c': 'x'}, 'a': 1.0, 'd': null}",
                        "{'a': 1, 'b': {'c': 'y'}}",
                        "{'a': 1}",
                        "{'e': 1}",
                        "{'e': true}",
                        "{'e': 'true'}",
                        "{'e': [1]}",
                        "{'e': [1]}",
                        "{'e': [2]}"))
                .isEqualTo("+-++++++-+");
        assertThat(verdicts(
                        "{'on_change': {}}",
                        "ON",
                        "ON",
                        "OFF",
                        "'007'",
                        "'7'",
                        "9007199254740993",
                        "9007199254740992",
                        "1e999999",
                        "1"))
                .isEqualTo("+-+++++++");
    }

    @Test
    void aDeadbandIsExactAndCountsFromTheLastThatPassed() {
        assertThat(verdicts(
                        "{'on_change': {'deadband': 0.1}}",
                        "20.1",
                        "20.2",
                        "20.0",
                        "20.21",
                        "'20.3'",
                        "20.1",
                        "{'a': 1, 'b': 5}",
                        "{'a': 5, 'b': 1}"))
                .isEqualTo("+--+-+++");
    }

    @Test
    void aHeartbeatGoesByRecordTimeAndALateRecordTakesNobodysPlace() {
        assertThat(verdicts(
                        "{'time': 'payload.t', 'time_format': 'epoch_s', 'on_change': {'heartbeat': '10s'}}",
                        "{'t': 100, 'v': 1}",
                        "{'t': 109, 'v': 1}",
                        "{'t': 110, 'v': 1}",
                        "{'t': 50, 'v': 1}",
                        "{'t': 60, 'v': 2}",
                        "{'t': 110, 'v': 1}"))
                .isEqualTo("+-+++-");
    }

    @Test
    void theFieldThatTheTimeCameFromIsNeverCompared() {
        for (String shaping : List.of(
                "'time': 'payload.at.t'",
                "'time': '$number(payload.at.t) * 2'",
                "'time': 'item.at.t', 'each': 'payload'",
                "'time': 'payload.at.t', 'columns': {'all': 'payload', 'sent': 'payload.at.t'}")) {
            assertThat(verdicts(
                            "{" + shaping + ", 'time_format': 'epoch_s', 'on_change': {}}",
                            "{'at': {'t': 1, 'v': 1}}",
                            "{'at': {'t': 2, 'v': 1}}",
                            "{'at': {'t': 3, 'v': 2}}"))
                    .as(shaping)
                    .isEqualTo("+-+");
        }
    }

    @Test
    void aBadRecordLeavesTheStateAsItWas() {
        assertThat(verdicts(
                        "{'key': 'k', 'time': 'payload.t', 'on_change': {}}",
                        "{'v': 1}",
                        "{'v': 2, 't': 'soon'}",
                        "{'k': '" + "x".repeat(1000) + "'}",
                        "{'v': 1}"))
                .isEqualTo("+!!-");
    }

    @Test
    void pastTheLimitNewKeysPassUnthinnedAndItSaysSo() {
        start("{'key': 'k', 'on_change': {}}", 2);
        assertThat(more("{'k': 1}", "{'k': 2}", "{'k': 1.0}")).isEqualTo("++-");
        assertThat(flow.warning()).isNull();

        assertThat(more("{'k': 3}", "{'k': 3}", "{'k': 2}", "{'k': 2, 'v': 1}", "{'k': 2, 'v': 1}"))
                .isEqualTo("++-+-");
        assertThat(flow.warning()).contains("no more than the 2 that it knows");
    }

    @Test
    void wrongSettingsAreNamed() {
        Map.of(
                        "{'on_change': {'deadband': -1}}", "on_change.deadband must be a number that is not negative",
                        "{'on_change': {'deadbnd': 1}}", "Did you mean deadband?",
                        "{'on_change': {}, 'silent_for': '1m'}", "an integration of its own",
                        "{'key': 'silent', 'silent_for': '1m'}", "must not hold silent")
                .forEach((settings, error) ->
                        assertThatThrownBy(() -> start(settings, 1)).hasMessageContaining(error));
    }
}
