package dev.millrace.core.internal.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.pipeline.BadEntryException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConversionTest {
    /** Each form in which the model can hold what was sent as this JSON. */
    private static List<Object> formsOf(String json) {
        if (json.startsWith("\"")) {
            return List.of(json.substring(1, json.length() - 1));
        }
        if (json.startsWith("[")) {
            return List.of(new JsonValue(json));
        }
        if (json.equals("true") || json.equals("false")) {
            return List.of(Boolean.valueOf(json));
        }
        return List.of(new BigDecimal(json), json.matches("-?\\d+") ? Values.ofInteger(json) : Values.ofFraction(json));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INTEGER | 21 | 21
            INTEGER | 21.0 | 21
            INTEGER | 2.1e1 | 21
            INTEGER | " 021.00 " | 21
            INTEGER | true | 1
            INTEGER | 9007199254740993 | 9007199254740993
            INTEGER | 18446744073709551615.0 | 18446744073709551615
            INTEGER | 21.5 |
            INTEGER | "21.7" |
            INTEGER | 21.000000000000000000001 |
            INTEGER | 1e999999999 |
            INTEGER | "0x10" |
            INTEGER | "" |
            INTEGER | [1] |
            DECIMAL | "-14.60" | -14.60
            DECIMAL | 0.1234567890123456789012 | 0.1234567890123456789012
            DECIMAL | "1,5" |
            DECIMAL | "nan" |
            FLOAT | 21 | 21.0
            FLOAT | "2.15e1" | 21.5
            FLOAT | "nan" | NaN
            FLOAT | "-Infinity" | -Infinity
            FLOAT | 1e999 |
            FLOAT | 1e-999 |
            FLOAT | "20f" |
            BOOLEAN | 0 | false
            BOOLEAN | 1.0 | true
            BOOLEAN | "1" | true
            BOOLEAN | "OFF" | false
            BOOLEAN | "True" | true
            BOOLEAN | 0.4 |
            BOOLEAN | 2 |
            BOOLEAN | -1 |
            BOOLEAN | "open" |
            TIME | "2026-03-02T10:00:00+01:00" | 2026-03-02T09:00:00Z
            TIME | "2026-03-02T10:00:00.123456789Z" | 2026-03-02T10:00:00.123456Z
            TIME | "2026-03-02 10:00:00 Europe/Berlin" | 2026-03-02T09:00:00Z
            TIME | "2026/3/2 9:05 UTC" | 2026-03-02T09:05:00Z
            TIME | "20260302T100000Z" | 2026-03-02T10:00:00Z
            TIME | "Mon, 02 Mar 2026 10:00:00 GMT" | 2026-03-02T10:00:00Z
            TIME | "Mon Mar  2 10:00:00 2026" | 2026-03-02T10:00
            TIME | "Mon Mar 02 10:00:00 UTC 2026" | 2026-03-02T10:00:00Z
            TIME | "Mar 2, 2026, 12:05:00 AM" | 2026-03-02T00:05
            TIME | "2026-03-02 10:00 pm UTC" | 2026-03-02T22:00:00Z
            TIME | "2026-03-02 12:00:01 PM" | 2026-03-02T12:00:01
            TIME | "2026-03-02 13:00:00 AM" |
            TIME | "2026-03-02 10:00:00.5 +0100 CET" | 2026-03-02T09:00:00.500Z
            TIME | "Mon Mar 02 2026 10:00:00 GMT+0100 (Central European Standard Time)" | 2026-03-02T09:00:00Z
            TIME | "2026-03-02 10:00:00 IST" |
            TIME | "March 2, 2026" | 2026-03-02T00:00
            TIME | "2026-03-02T10:00:01" | 2026-03-02T10:00:01
            TIME | 1772445600 | 2026-03-02T10:00:00Z
            TIME | 1772445600.25 | 2026-03-02T10:00:00.250Z
            TIME | "1772445600123" | 2026-03-02T10:00:00.123Z
            TIME | 1772445600123456 | 2026-03-02T10:00:00.123456Z
            TIME | 1772445600123456789 | 2026-03-02T10:00:00.123456Z
            TIME | 946684800 | 2000-01-01T00:00:00Z
            TIME | 946684799 |
            TIME | 7258118400 |
            TIME | 0 |
            TIME | 1e999999999 |
            TIME | "02-03-26 10:00:00" |
            TIME | "02/03/2026" |
            TIME | "13.03.2026 10:00" |
            TIME | "2026-02-30T10:00:00Z" |
            TIME | "0000-01-01T00:00:00Z" |
            TIME | "2026-03-02 10:00 Mars/Base" |
            TIME | "now" |
            TIME | true |
            DATE | "2026-03-02T23:30:00-05:00" | 2026-03-02
            DATE | 1772445600 | 2026-03-02
            DATE | "02-03-26" |
            """)
    void aValueLandsAsItWasSentOrNotAtAll(Conversion column, String json, String expected) {
        for (Object value : formsOf(json)) {
            Object converted = column.of(value);
            assertThat(converted == null ? null : Values.text(converted)).isEqualTo(expected);
        }
    }

    @Test
    void aRefusalNamesTheFieldTheValueAndTheColumn() {
        assertThatThrownBy(() -> Conversion.INTEGER.require("21.7", "${payload.n}", "count"))
                .isInstanceOf(BadEntryException.class)
                .hasMessage("${payload.n} is \"21.7\", but the column \"count\" takes a whole number");
    }

    @Test
    void onlyIso8601WithAZoneIsATimeUnasked() {
        assertThat(Times.recognise("2026-03-02T10:00:00.999999999+01:00"))
                .isEqualTo(Instant.parse("2026-03-02T09:00:00.999999Z"));
        assertThat(List.of("2026-03-02T10:00:00", "2026/03/02 10:00:00Z", "2026-13-02T10:00:00Z", "1772445600"))
                .allSatisfy(text -> assertThat(Times.recognise(text)).isNull());
    }

    @ParameterizedTest
    @ValueSource(strings = {"21.5", "\"21.5\"", " 21.5\r\n", "+2.15e1", "021.50", ".215E2"})
    void findsAReadingBareOrQuoted(String text) {
        assertThat(Values.reading(text)).isEqualTo(21.5);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "nan", "None", "ON", "-Infinity", "1e999", "0x10", "20f", "\"1", "1,5", "1.2.3", ".", "[1]"})
    void findsNoReadingInAnythingElse(String text) {
        assertThat(Values.reading(text)).isNull();
    }
}
