package dev.millrace.broker.internal.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class ChangeDecoderTest {
    @SuppressWarnings("EnumOrdinal") // That is how a type is stored.
    private static ByteBuffer started(int format) {
        return ByteBuffer.allocate(64)
                .put(0, (byte) RecordType.STARTED.ordinal())
                .put(1, (byte) format);
    }

    @Test
    void recordsOfANewerFormatAreRefused() {
        assertThat(ChangeDecoder.decode(started(RecordType.FORMAT))).isInstanceOf(StateChange.Started.class);
        assertThatThrownBy(() -> ChangeDecoder.decode(started(RecordType.FORMAT + 1)))
                .hasMessageContaining("newer Millrace");
    }
}
