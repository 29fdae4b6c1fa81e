package dev.millrace.sql.internal.automatic;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnakeCaseNamesTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", textBlock = """
            orderId -> order_id
            HTTPStatusCode -> http_status_code
            temperature_C -> temperature_c
            SSId -> ss_id
            AM2301 -> am2301
            DS18B20-1 -> ds18_b20_1
            switch:0 -> switch_0
            ' Hall  sensor ' -> hall_sensor
            2ndFloor -> _2nd_floor
            @type -> atype
            a+b*c|d -> axbxcld
            load% -> loadx
            a__b__ -> a_bxx
            __meta -> _meta
            küche -> k_che
            ' ' -> _empty
            """)
    void namesKeysAsDltDoes(String key, String column) {
        assertThat(SnakeCaseNames.snakeCase(key)).isEqualTo(column);
        assertThat(SnakeCaseNames.asciiSnakeCase(key)).isEqualTo(column);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", textBlock = """
            温度 -> 温度
            温度（室内）１ -> 温度_室内_１
            メーター -> メーター
            ТемператураВоздуха -> температура_воздуха
            θερμοκρασία °C -> θερμοκρασία_c
            तापमान -> तापमान
            อุณหภูมิ -> อุณหภูมิ
            درجة الحرارة -> درجة_الحرارة
            温度"; -- -> 温度xxx
            🌡 -> x
            """)
    void keepsLettersOutsideTheLatinScript(String key, String column) {
        assertThat(SnakeCaseNames.snakeCase(key)).isEqualTo(column);
    }

    @Test
    void aTableIsStillNamedInAscii() {
        assertThat(SnakeCaseNames.asciiSnakeCase("温度")).isEqualTo("x");
        assertThat(SnakeCaseNames.asciiShorten("温".repeat(20) + "_rejects")).matches("__rej\\p{XDigit}{6}ects");
    }

    @Test
    void aLongNameIsCutBetweenLetters() {
        assertThat(SnakeCaseNames.shorten("温".repeat(40) + "度")).matches("温{9}\\p{XDigit}{6}温{8}度");
    }

    @Test
    void aLongNameKeepsItsEndsAndStaysDistinct() {
        String one = SnakeCaseNames.shorten("start" + "x".repeat(50) + "1" + "x".repeat(50) + "end");
        String other = SnakeCaseNames.shorten("start" + "x".repeat(50) + "2" + "x".repeat(50) + "end");
        assertThat(one).hasSize(63).startsWith("start").endsWith("end").isNotEqualTo(other);
    }
}
