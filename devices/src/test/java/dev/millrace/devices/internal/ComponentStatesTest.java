package dev.millrace.devices.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.devices.internal.registry.DeviceReading;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** What each of Home Assistant's components makes of its messages, after the template. */
class ComponentStatesTest {
    private final Site site = new Site();

    /**
     * Messages are separated by semicolons. One goes to the topic {@code s}, unless it starts with another and
     * {@code >}. A reading is shown after its facet's label, and a message that gives none as a dash.
     */
    @ParameterizedTest
    @CsvFileSource(resources = "states.txt", delimiterString = " => ", quoteCharacter = '^')
    void readsAsHomeAssistantDoes(String component, String options, String messages, String expected) {
        site.publish("shed", "homeassistant/" + component + "/shed/x/config", "{" + options + "}");
        List<List<DeviceReading>> readings = new ArrayList<>();
        for (String message : messages.split("; ", -1)) {
            String[] parts = message.contains(">") ? message.split(">", 2) : new String[] {"s", message};
            readings.add(site.read(site.append("shed", parts[0], parts[1])));
        }
        assertThat(readings.stream().map(ComponentStatesTest::shown)).containsExactly(expected.split("; ", -1));

        site.restart();
        assertThat(site.log.stream().skip(1).map(site::read)).as("read again").containsExactlyElementsOf(readings);
    }

    private static String shown(List<DeviceReading> readings) {
        return readings.isEmpty()
                ? "-"
                : String.join(", ", Site.shown(readings))
                        .replace("shed | x | ", "")
                        .replace("shed | x ", "")
                        .replace(" | ", " ");
    }
}
