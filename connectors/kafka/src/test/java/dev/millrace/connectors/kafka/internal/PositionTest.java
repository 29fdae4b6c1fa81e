package dev.millrace.connectors.kafka.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.pipeline.PausedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PositionTest {
    @Test
    void theStoredFormKeepsTheOffsetAndTheMarks() {
        Position position = Position.parse("1 42 f0:e1:1a");
        assertThat(position.admit(new ForwarderOrigin("f0", "e1", 0x1a))).isFalse();
        assertThat(position.admit(new ForwarderOrigin("f0", "e1", 0x1b))).isTrue();
        assertThat(position.admit(new ForwarderOrigin("f1", "e1", 0))).isTrue();
        assertThat(position.text()).isEqualTo("1 42 f0:e1:1b f1:e1:0");
    }

    @Test
    void aNodeThatRestartsOftenPushesOutOnlyItsOwnOldMarks() {
        Position position = Position.parse("1 0 f0:e1:5");
        for (int epoch = 0; epoch < 5000; epoch++) {
            position.admit(new ForwarderOrigin("f1", "e" + epoch, 1));
        }
        assertThat(position.text().split(" ")).hasSize(3 + Position.MAX_EPOCHS).contains("f0:e1:5", "f1:e4999:1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2 42", "1", "1 x", "1 42 f0:e1"})
    void aNewerOrDamagedCursorPauses(String text) {
        assertThatThrownBy(() -> Position.parse(text)).isInstanceOf(PausedException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "e1", "e1-", "e1--1", "-1", "e 1-1", "nats:a-1", "e1-1-1"})
    void anIdFromElsewhereHasNoOrigin(String id) {
        assertThat(ForwarderOrigin.of("f0", EntryPosition.ofId(id))).isNull();
    }
}
