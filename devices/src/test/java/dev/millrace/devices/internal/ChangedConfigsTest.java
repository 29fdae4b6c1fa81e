package dev.millrace.devices.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.devices.internal.registry.DeviceState;
import dev.millrace.devices.internal.registry.DeviceView.EntityView;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a device keeps when its configs come, change and go. */
class ChangedConfigsTest {
    private static final String ID = "homeassistant:shed";

    private final Site site = new Site();

    private void announce(String object, String options) {
        site.publish("shed", topic(object), "{'dev':{'ids':'shed'},'stat_t':'shed/%s',%s}".formatted(object, options));
    }

    private static String topic(String object) {
        return "homeassistant/sensor/shed/" + object + "/config";
    }

    private List<String> send(String object) {
        return site.publish("shed", "shed/" + object, "20");
    }

    @Test
    void twoEntitiesOfOneNameNeverSwapTheirSeries() {
        announce("a", "'name':'T'");
        announce("b", "'name':'T'");
        site.publish("shed", topic("a"), "");
        announce("b", "'name':'T','unit_of_meas':'K'");
        site.restart();
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0 K");

        announce("a", "'name':'T'");
        assertThat(send("a")).containsExactly("shed | T | 20.0");
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0 K");
    }

    @Test
    void noEntityContinuesTheSeriesOfOneThatIsGone() {
        announce("a", "'name':'T','uniq_id':'a'");
        site.publish("shed", topic("a"), "");
        assertThat(site.devices()).isEmpty();
        site.restart();
        announce("b", "'name':'T','uniq_id':'b'");
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0");

        announce("b", "'name':'T','uniq_id':'replaced in place'");
        assertThat(send("b")).containsExactly("shed | T (3) | 20.0");
        announce("b", "'name':'Renamed','uniq_id':'replaced in place'");
        announce("c", "'name':'T'");
        assertThat(send("c")).containsExactly("shed | T (4) | 20.0");

        site.decide(registry -> registry.forget(ID));
        announce("b", "'name':'T','uniq_id':'b'");
        announce("moved", "'name':'T','uniq_id':'a'");
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0");
        assertThat(send("moved")).containsExactly("shed | T | 20.0");
    }

    @Test
    void anEntityThatGainsAUniqueIdKeepsItsSeries() {
        announce("a", "'name':'T'");
        announce("b", "'name':'T'");
        announce("b", "'name':'T','uniq_id':'b'");
        site.publish("shed", topic("a"), "");
        announce("a", "'name':'T','uniq_id':'a'");
        assertThat(send("a")).containsExactly("shed | T | 20.0");
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0");
    }

    @Test
    void anEntityThatIsRenamedOrPutFirstTakesNoOthersName() {
        announce("a", "'name':'Air'");
        announce("b", "'name':'T'");
        announce("a", "'name':'T'");
        assertThat(send("a")).containsExactly("shed | T (2) | 20.0");
        assertThat(send("b")).containsExactly("shed | T | 20.0");

        String config = "{'dev':{'ids':'shed'},'cmps':{%s'y':{'p':'sensor','name':'H','stat_t':'shed/y'}}}";
        site.publish("shed", "homeassistant/device/shed/config", config.formatted(""));
        site.publish(
                "shed",
                "homeassistant/device/shed/config",
                config.formatted("'x':{'p':'sensor','name':'H','stat_t':'shed/x'},"));
        assertThat(send("x")).containsExactly("shed | H (2) | 20.0");
        assertThat(send("y")).containsExactly("shed | H | 20.0");
    }

    @Test
    void aDeviceStaysOfflineUntilItSaysOtherwiseOrTheTopicIsNoLongerRead() {
        announce("a", "'avty_t':'shed/status'");
        send("a");
        site.publish("shed", "shed/status", "offline");
        announce("b", "'name':'B'");
        assertThat(site.device(ID).online()).isFalse();

        announce("a", "'name':'A'");
        assertThat(site.device(ID).online()).isTrue();
    }

    @Test
    void aTopicThatNowGivesOnlyStateNoLongerKeepsADeviceOffline() {
        announce("a", "'avty_t':'shed/a'");
        site.publish("shed", "shed/a", "offline");
        announce("a", "'avty_t':'shed/status'");
        site.publish("shed", "shed/status", "online");
        assertThat(site.device(ID).online()).isTrue();
    }

    @Test
    void anAcceptedDeviceThatRemovesItsConfigAndSendsItAgainStaysOffline() {
        announce("a", "'avty_t':'shed/status'");
        send("a");
        site.publish("shed", "shed/status", "offline");
        site.decide(registry -> registry.setState(ID, DeviceState.ACCEPTED));
        site.publish("shed", topic("a"), "");
        announce("a", "'avty_t':'shed/status'");
        assertThat(site.device(ID).online()).isFalse();
    }

    @Test
    void aMigrationToOneConfigKeepsNamesAndMissesNoReading() {
        announce("a", "'name':'T','uniq_id':'a'");
        announce("b", "'name':'T','uniq_id':'b'");
        site.publish("shed", topic("a"), "{'migrate_discovery':true}");
        site.publish("shed", topic("b"), "{'migrate_discovery':true}");
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0");

        site.publish("shed", "homeassistant/device/shed/config", """
                {'dev':{'ids':'shed'},'cmps':{'b':{'p':'sensor','name':'T','uniq_id':'b','stat_t':'shed/b'},
                'a':{'p':'sensor','name':'T','uniq_id':'a','stat_t':'shed/a'}}}""");
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0");

        site.publish("shed", topic("a"), "");
        site.publish("shed", topic("b"), "");
        assertThat(send("a")).containsExactly("shed | T | 20.0");
        assertThat(send("b")).containsExactly("shed | T (2) | 20.0");
    }

    @Test
    void aShellyStaysOfflineThroughAnAnnouncement() {
        site.publish("plug", "shellies/plug/relay/0", "on");
        site.publish("plug", "shellies/plug/online", "false");
        site.publish("plug", "shellies/announce", "{'id':'plug','model':'SHPLG-S'}");
        assertThat(site.device("shelly:plug").model()).isEqualTo("SHPLG-S");
        assertThat(site.device("shelly:plug").online()).isFalse();
    }

    @Test
    void onlyAnEntityThatChangedLosesItsLatestValue() {
        announce("a", "'unit_of_meas':'m'");
        announce("b", "'unit_of_meas':'K'");
        send("a");
        send("b");
        announce("a", "'unit_of_meas':'cm'");
        assertThat(site.device(ID).entities())
                .extracting(EntityView::value, EntityView::unit)
                .containsExactly(tuple(null, "cm"), tuple(20.0, "K"));
    }
}
