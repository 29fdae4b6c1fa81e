package dev.millrace.devices.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.devices.internal.registry.DeviceState;
import dev.millrace.devices.internal.registry.DeviceView.UnreadView;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a known device sends in vain leaves a trace on it. */
class UnreadTest {
    private static final String ID = "tasmota:plug";

    private final Site site = new Site();

    @BeforeEach
    void reveal() {
        site.publish("plug", "stat/plug/POWER", "ON");
    }

    @Test
    void aMessageOfWhichNothingIsReadIsCountedAndListed() {
        site.publish("plug", "tele/plug/SENSOR", "{}");
        site.publish("plug", "tele/plug/SENSOR", "{}");
        site.publish("plug", "tele/plug/STATE", "{'POWER':");
        assertThat(site.device(ID).counters())
                .containsEntry("unread_values", 2L)
                .containsEntry("unreadable_messages", 1L);
        assertThat(site.device(ID).unread())
                .extracting(UnreadView::topic, UnreadView::count)
                .containsExactly(tuple("tele/plug/SENSOR", 2L), tuple("tele/plug/STATE", 1L));
        assertThat(site.device(ID).unread().get(1).reason()).contains("not valid JSON");
    }

    @Test
    void whatIsNotReadRevealsNoDeviceAndIsNotListedOnAnIgnoredOne() {
        site.publish("plug", "tele/other/SENSOR", "{}");
        assertThat(site.devices()).hasSize(1);
        site.decide(registry -> registry.setState(ID, DeviceState.IGNORED));
        site.publish("plug", "tele/plug/SENSOR", "{}");
        assertThat(site.device(ID).unread()).isEmpty();
    }

    @Test
    void theListIsBoundedButTheCountIsNot() {
        for (int i = 0; i < 30; i++) {
            site.publish(
                    "shed",
                    "homeassistant/sensor/shed/s" + i + "/config",
                    "{'stat_t':'shed','val_tpl':'{{ value + 1 }}'}");
        }
        site.publish("shed", "shed", "20");
        assertThat(site.device("homeassistant:shed").unread()).hasSize(20);
        assertThat(site.device("homeassistant:shed").counters()).containsEntry("unread_values", 30L);
    }
}
