package dev.millrace.databases.agreement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.automatic.TableNames;
import dev.millrace.sql.internal.schema.TableName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableNamesTest {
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
