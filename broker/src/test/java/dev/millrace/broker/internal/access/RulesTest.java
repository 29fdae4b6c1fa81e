package dev.millrace.broker.internal.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RulesTest {
    private static TopicRules expand(String profile, String name) {
        return Profile.named(profile).rules().expand(name, "homeassistant");
    }

    @ParameterizedTest
    @CsvSource({
        "a/#, a/+/b, true",
        "a/#, a, true",
        "a/#, +/b, false",
        "a/+, a/#, false",
        "a/+/#, a/#, false",
        "a a/+/#, a/#, true",
        "a a/+ a/+/+/#, a/#, true",
        "a a/+ a/+/+, a/#, false",
        "+/#, #, true",
        "/+/#, /#, true",
        "#, $SYS/#, false",
        "+/x, $SYS/x, false",
        "$SYS/#, $SYS/+, true",
        "$SYS/#, #, false"
    })
    void aFilterIsGrantedWhenTheRulesTogetherCoverIt(String rules, String filter, boolean granted) {
        TopicRules expanded = new Rules(List.of("#"), List.of(rules.split(" "))).expand("plug", "homeassistant");

        assertThat(expanded.maySubscribe(TopicFilter.parse(filter))).isEqualTo(granted);
    }

    @Test
    void aRefusalCanStateTheExpandedRules() {
        assertThat(expand("shelly_gen1", "plug"))
                .hasToString("publish \"shellies/plug/#\", \"shellies/announce\";"
                        + " subscribe \"shellies/plug/#\", \"shellies/command\"");
        assertThat(expand("integration", "grafana")).hasToString("publish nothing; subscribe \"#\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%p", "%u", "a$1", "a\\b", "küche 1", "attic@example.org"})
    void aNameIsTakenLiterally(String name) {
        assertThat(expand("zigbee2mqtt", name).publish()).containsExactly(name + "/#", "homeassistant/#");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "+", "a+", "#", "a/b", "$SYS", " a", "a ", "a\nb", "a\0", "a\u202e", ".."})
    void aNameThatIsNoPlainLevelIsRefusedForEveryProfile(String name) {
        assertThatThrownBy(() -> expand("full", name))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageStartingWith("name: ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cmnd", "tele", "stat", "shellies", "tasmota", "esphome", "spBv1.0", "homeassistant"})
    void someoneElsesFirstLevelIsRefusedOnlyWhereARuleStartsWithTheName(String name) {
        for (String profile : List.of("shelly", "esphome", "zigbee2mqtt", "device")) {
            assertThatThrownBy(() -> expand(profile, name)).hasMessageContaining("other devices' topics");
        }
        assertThat(expand("tasmota", name).mayPublish("tele/" + name + "/LWT")).isTrue();
        assertThat(expand("full", name).mayPublish("a")).isTrue();
    }

    @Test
    void theTopicThatEveryShellyObeysIsNobodysName() {
        assertThatThrownBy(() -> expand("shelly_gen1", "command")).hasMessageContaining("other devices' topics");
    }

    @Test
    void theDiscoveryPrefixMayHaveSeveralLevels() {
        Rules rules = Profile.named("zigbee2mqtt").rules();

        assertThat(rules.expand("bridge", "site/ha").publish()).contains("site/ha/#");
        assertThatThrownBy(() -> rules.expand("site", "site/ha")).hasMessageContaining("other devices' topics");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a/#/b", "a+", "%u#", "$share/group/a"})
    void anInvalidRuleNamesItsList(String rule) {
        assertThatThrownBy(() -> new Rules(List.of(rule), List.of())).hasMessageStartingWith("publish: ");
        assertThatThrownBy(() -> new Rules(List.of(), List.of(rule))).hasMessageStartingWith("subscribe: ");
    }

    @Test
    void rulesAndNamesHaveLimits() {
        assertThatThrownBy(() -> new Rules(Collections.nCopies(1001, "a"), List.of()))
                .hasMessageContaining("the limit is 1000");
        assertThatThrownBy(() -> new Rules(List.of("a".repeat(513)), List.of())).hasMessageContaining("longer than");
        assertThatThrownBy(() -> expand("device", "a".repeat(129))).hasMessageContaining("1 to 128");
    }

    @Test
    void checkingAMessageAllocatesNothing() {
        TopicRules rules = expand("tasmota", "plug");
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int rounds = 100_000;
        int allowed = 0;

        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < rounds; i++) {
            allowed += rules.mayPublish("stat/plug/POWER") && !rules.mayReceive("cmnd/boiler/POWER") ? 1 : 0;
        }
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;

        assertThat(allowed).isEqualTo(rounds);
        assertThat(allocated).as("less than a byte a round").isLessThan(rounds);
    }

    @ParameterizedTest
    @ValueSource(strings = {"+", "#", "a/b", "a+", "$SYS"})
    void anOddClientIdIsGrantedNothingAndEscapesNoDenial(String id) {
        List<String> rules = List.of("%c/#", "open/#");
        Permissions permissions = new Rules(
                        new RuleLists(rules, rules, List.of("open/own/%c"), List.of()), RuleLists.NONE, false)
                .expand("plug", "homeassistant")
                .forClient(id);

        assertThat(List.of("a/b/c", "a", "$SYS/x", "%c/x", "open/own/" + id.replaceAll("[+#]", "x")))
                .noneMatch(permissions::mayPublish);
        assertThat(permissions.mayPublish("open/x")).isTrue();
    }
}
