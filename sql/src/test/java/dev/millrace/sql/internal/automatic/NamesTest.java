package dev.millrace.sql.internal.automatic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.schema.TableName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest {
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
            温度 -> x
            ' ' -> _empty
            """)
    void namesKeysAsDltDoes(String key, String column) {
        assertThat(Names.snakeCase(key)).isEqualTo(column);
    }

    @Test
    void aLongNameKeepsItsEndsAndStaysDistinct() {
        String one = Names.shorten("start" + "x".repeat(50) + "1" + "x".repeat(50) + "end");
        String other = Names.shorten("start" + "x".repeat(50) + "2" + "x".repeat(50) + "end");
        assertThat(one).hasSize(63).startsWith("start").endsWith("end").isNotEqualTo(other);
    }

    @Test
    void readsTableNames() {
        SqlSettings postgres = SqlSettings.of("postgres://me@db/iot");
        SqlSettings sqlite = SqlSettings.of("sqlite:///my.db");
        assertThat(TableNames.parse("Shop.my-Orders", postgres)).isEqualTo(new TableName("shop", "my_orders"));
        assertThat(TableNames.parse("\"a.\"\"B\"", postgres)).isEqualTo(TableName.of("a.\"B"));
        assertThat(TableNames.parse("messages", postgres)).isEqualTo(TableName.of("messages"));
        assertThat(TableNames.parse("dest.orders", sqlite)).isEqualTo(TableName.of("dest_orders"));
        assertThat(TableNames.parse("main.orders", sqlite)).isEqualTo(TableName.of("orders"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "a.b.c", "a.", "\"a", "temp.t", "millrace_columns", "main.Messages"})
    void refusesATableNameThatCannotWork(String name) {
        assertThatThrownBy(() -> TableNames.parse(name, SqlSettings.of("embedded")))
                .isInstanceOf(InvalidInputException.class);
    }
}
