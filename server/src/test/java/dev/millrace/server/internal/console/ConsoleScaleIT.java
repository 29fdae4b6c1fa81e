package dev.millrace.server.internal.console;

import static dev.millrace.server.internal.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.databases.duckdb.internal.embedded.EmbeddedDatabase;
import dev.millrace.databases.duckdb.internal.embedded.EmbeddedSettings;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadRun;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Locale;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;

/** The page's work does not grow with the node's. What an open page costs the node is a benchmark. */
class ConsoleScaleIT {
    private static final int READINGS = Integer.getInteger("console.readings", 1_000_000);
    private static final long STEP_SECONDS = 30_000_000 / READINGS;
    private static final String DEVICE = "homeassistant:meter";

    private static MillraceProcess node;
    private static Browser browser;

    @BeforeAll
    static void start() throws IOException {
        node = MillraceProcess.create().setting("history.exclude", "load/#");
        try (EmbeddedDatabase embedded = EmbeddedDatabase.open(
                        Files.createDirectories(node.dataDirectory()), EmbeddedSettings.DEFAULTS);
                SqlWriter history = SqlWriter.open("history", SqlSettings.of("embedded"), () -> embedded)) {
            for (int first = 0; first < READINGS; first += READINGS / 10) {
                // Evenly over most of a year, with a single spike.
                String fill =
                        "INSERT INTO readings SELECT to_timestamp(%d + %d * range), '%s', 'Meter', 'Power', if(range = 123456, 9000, range %% 100), NULL, 'W' FROM range(%d, %d)"
                                .formatted(
                                        Instant.now().getEpochSecond() - STEP_SECONDS * READINGS,
                                        STEP_SECONDS,
                                        DEVICE,
                                        first,
                                        first + READINGS / 10);
                history.transaction(session -> session.update(fill));
            }
        }
        node.start();
        browser = new Browser();
        browser.signIn(node);
    }

    @AfterAll
    static void stop() {
        browser.close();
        node.close();
    }

    @Test
    void aChartOfAYearsReadingsSendsFewPointsAndKeepsItsSpike() {
        String config = """
                {"name": "Power", "state_topic": "meter/power", "device": {"identifiers": ["meter"], "name": "Meter"}}""";
        MosquittoClients.publish(node.mqttPort(), "-q", "1", "-t", "homeassistant/sensor/meter/config", "-m", config)
                .orFail();
        browser.click("Devices");
        browser.click("Meter");
        browser.click("1 y");
        browser.seesIn(".chart-summary", "Max 9,000", String.format(Locale.ROOT, "%,d values", READINGS));

        String series = "/api/history/series?device_id=" + DEVICE + "&entity=Power&span=365d";
        assertThat(node.api().get(series).orFail().get("points").size()).isBetween(500, 600);
        assertThat(node.api()
                        .get(series + "&points=2000")
                        .orFail()
                        .get("points")
                        .size())
                .as("347 days in steps of five hours, since a step is made of whole hourly rollups")
                .isBetween(1667, 1668);
        assertThat(node.api().get(series + "&points=2001").status()).isEqualTo(400);
    }

    @Test
    void aHundredThousandTopicsCanBeBrowsedWhileTwentyThousandMessagesASecondArrive() {
        Load.to(node.mqttPort())
                .publishers(10)
                .messagesEach(10_000)
                .window(500)
                .retainedTopics()
                .run()
                .orFail();
        try (LoadRun flood = Load.to(node.mqttPort())
                .publishers(10)
                .window(500)
                .rate(20_000)
                .messagesEach(Load.ENDLESS)
                .start()) {
            flood.awaitAcknowledged(1000);
            browser.click("Topics");
            browser.type("Search, or filter with + and #", "load/#");
            browser.seesIn(".page-title", "100,010 of");
            browser.find(".tree").sendKeys(Keys.END);
            browser.seesIn(".tree-row.active", "load/9/state/9999");
            assertThat(browser.count("*")).isLessThan(2000);

            browser.type("Search, or filter with + and #", "load/+/state");
            eventually(() -> assertThat(browser.text(".page-title")).containsPattern("(?<![\\d,])10 of"));
            browser.find(".tree").sendKeys(Keys.HOME, Keys.ARROW_DOWN, Keys.ENTER);
            browser.seesIn(".topic-detail", "load/1/state", "seen live");
            String first = browser.text(".payload");
            eventually(() -> assertThat(browser.text(".payload")).isNotEqualTo(first));

            browser.click("Test client");
            browser.click("Connect");
            browser.type("Topic filter", "load/+/state");
            browser.find("#subscribe-qos").sendKeys("0");
            browser.click("Subscribe");
            eventually(() -> assertThat(browser.text(".inbox h2")).containsPattern("latest 200 of \\d{2,},\\d{3}"));
            browser.click("Pause");
            browser.click(By.cssSelector(".inbox summary"));
            browser.seesIn(".inbox", "at QoS 0");
            assertThat(browser.count(".inbox summary")).isEqualTo(200);
            browser.click("Disconnect");
        }
        assertThat(browser.faults()).isEmpty();
    }
}
