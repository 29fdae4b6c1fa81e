package dev.millrace.core.internal.http;

import dev.millrace.core.internal.pipeline.OutageException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;

/**
 * What a server answered.
 *
 * @param text the start of the body
 * @param retryAfter that header's value, or nothing
 */
public record HttpAnswer(int status, String text, String retryAfter) {
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

    public boolean isSuccess() {
        return status / 100 == 2;
    }

    public String code() {
        return Integer.toString(status);
    }

    /** An outage that lasts for at least as long as the server asked. */
    public OutageException asOutage(String message) {
        return new OutageException(message, code(), false, null).lasting(pause(Instant.now()));
    }

    Duration pause(Instant now) {
        String value = retryAfter.strip();
        Duration asked;
        try {
            asked = value.matches("\\d{1,18}")
                    ? Duration.ofSeconds(Long.parseLong(value))
                    : Duration.between(now, ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME));
        } catch (DateTimeException absentOrGarbled) {
            return Duration.ZERO;
        }
        return asked.isNegative() ? Duration.ZERO : Collections.min(List.of(asked, LONGEST_PAUSE));
    }
}
