package dev.millrace.server.internal.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ConsoleRepairsIT {
    private static void announce(MillraceProcess node, int factor) {
        publish(node, "homeassistant/sensor/oven/config", """
                {"name": "Power", "stat_t": "oven/state", "val_tpl": "{{ value | int * %d }}", "unit_of_meas": "W",
                 "dev": {"ids": "oven"}}""".formatted(factor));
    }

    private static void publish(MillraceProcess node, String topic, String payload) {
        MosquittoClients.publish(node.mqttPort(), "-q", "1", "-t", topic, "-m", payload)
                .orFail();
    }

    @Test
    void anAdminImportsRenamesRecomputesAndErases() throws IOException {
        try (MillraceProcess node = MillraceProcess.create().start();
                Browser browser = new Browser()) {
            announce(node, 100);
            publish(node, "oven/state", "2");
            publish(node, "shop/kim", "hello");
            announce(node, 1);
            Path file = Files.writeString(
                    node.directory().resolve("old.csv"),
                    "time;device_id;entity;value\n2020-01-01 10:00;homeassistant:oven;Power;1,5\n");
            browser.signIn(node);

            browser.open("sql");
            browser.click("Import");
            browser.type("Table", "readings");
            browser.field("CSV, JSON Lines or Parquet file").sendKeys(file.toString());
            browser.click("Import");
            browser.sees("Imported 1 row into readings.", "were read as UTC");

            browser.open("devices?id=homeassistant:oven");
            browser.click("Recompute");
            browser.sees("read again with its present config");
            browser.click("Recompute");
            browser.sees("Replaced 1 reading", "Kept 1 reading");
            browser.click("Close");
            browser.click("Rename");
            browser.type("Name", "Stove");
            browser.click("Rename");
            browser.sees("also in 2 past readings");
            browser.click("Close");
            browser.seesIn("h1", "Stove");
            assertThat(node.api().column("SELECT device || ' ' || value FROM readings ORDER BY time"))
                    .containsExactly("Stove 1.5", "Stove 2.0");

            browser.click("Erase");
            browser.click("Show what would go");
            browser.sees("This erases 3 messages, 2 readings", "Backups");
            browser.click("Erase for good");
            browser.sees("Erased 3 messages, 2 readings");

            browser.open("topics?topic=shop/kim");
            browser.sees("hello");
            browser.click("Erase");
            browser.click("Show what would go");
            browser.click("Erase for good");
            browser.sees("Erased 1 message");
            assertThat(node.api().number("SELECT count(*) FROM messages")).isZero();
            assertThat(browser.faults()).isEmpty();
        }
    }
}
