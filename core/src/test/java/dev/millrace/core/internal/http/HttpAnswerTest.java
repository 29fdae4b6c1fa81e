package dev.millrace.core.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpAnswerTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "120|120",
                "999999999999999|3600",
                "Thu, 1 Jan 2026 00:00:30 GMT|30",
                "Wed, 31 Dec 2025 00:00:00 GMT|0",
                "-5|0",
                "soon|0",
                "''|0"
            })
    void retryAfterIsSecondsOrADateAndAtMostAnHour(String header, long seconds) {
        assertThat(new HttpAnswer(429, "", header).pause(Instant.parse("2026-01-01T00:00:00Z")))
                .hasSeconds(seconds);
    }
}
