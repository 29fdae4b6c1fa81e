package dev.millrace.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DeviceSamplesTest {
    @Test
    void binaryPayloadsAreDecoded() {
        assertThat(DeviceSamples.of("sparkplug-b").get(0).text()).contains("bdSeq");
    }
}
