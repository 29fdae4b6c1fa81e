package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WillTest {
    private static final Hello WATCHER = Hello.v5("watcher").persistent();

    private final SimulatedBroker broker = SimulatedBroker.started();
    private final SimulatedClient watcher = broker.connect(WATCHER);
    private final Hello device = Hello.v5("device").will("status", "gone");

    WillTest() {
        watcher.subscribe("status", 1);
    }

    @Test
    void aLostConnectionPublishesTheWillAndRetainsItIfAsked() {
        broker.connect(device.willRetained()).drop();
        broker.settle();
        assertThat(watcher.payloads()).containsExactly("gone");
        assertThat(broker.stats().retainedMessages()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"E0 00, 0", "E0 01 04, 1", "00 00, 1"})
    void onlyANormalDisconnectDiscardsIt(String lastPacket, int wills) {
        broker.connect(device).sendHex(lastPacket);
        broker.settle();
        assertThat(watcher.messages()).hasSize(wills);
    }

    @Test
    void aDelayedWillWaitsAndIsVoidIfTheClientReturns() {
        device.persistent().willDelay(30);
        broker.connect(device).drop();
        broker.pass(Duration.ofSeconds(29));
        broker.connect(device).drop();
        broker.pass(Duration.ofSeconds(29));
        assertThat(watcher.messages()).isEmpty();
        broker.pass(Duration.ofSeconds(1));
        assertThat(watcher.payloads()).containsExactly("gone");
    }

    @Test
    void theSessionsEndCutsTheDelayShort() {
        broker.connect(device.expiry(2).willDelay(30)).drop();
        broker.pass(Duration.ofSeconds(2));
        assertThat(watcher.payloads()).containsExactly("gone");
    }

    @Test
    void aPendingWillSurvivesACrashAndIsPublishedOnce() {
        broker.connect(device.persistent().willDelay(30)).drop();
        broker.settle();
        broker.crashAndRestart();
        broker.pass(Duration.ofSeconds(29));
        assertThat(broker.logged("status"::equals)).isEmpty();
        broker.pass(Duration.ofSeconds(1));
        broker.crashAndRestart();
        broker.pass(Duration.ofSeconds(60));
        assertThat(broker.connect(WATCHER).payloads()).containsExactly("gone");
    }

    @Test
    void ofStrandedClientsOnlyThoseThatDoNotReturnHaveTheirWillsPublished() {
        broker.pass(Duration.ofMinutes(1));
        Hello returning = Hello.v311("returning").will("status", "should not be heard");
        broker.connect(device).strand();
        broker.connect(returning).strand();
        broker.pass(Duration.ofSeconds(9));
        SimulatedClient back = broker.connect(returning);
        assertThat(watcher.messages()).isEmpty();
        broker.pass(Duration.ofSeconds(2));
        assertThat(watcher.payloads()).containsExactly("gone");

        back.drop();
        broker.settle();
        assertThat(watcher.payloads()).containsExactly("should not be heard");
    }

    @Test
    void afterACrashOnlyTheWillsOfClientsThatDoNotReturnArePublished() {
        Hello returning = Hello.v311("returning").will("status", "should not be heard");
        broker.connect(device);
        broker.connect(returning);
        broker.crashAndRestart();
        SimulatedClient back = broker.connect(WATCHER);
        broker.pass(Duration.ofSeconds(9));
        broker.connect(returning);
        assertThat(back.messages()).isEmpty();
        broker.pass(Duration.ofSeconds(60));
        assertThat(back.payloads()).containsExactly("gone");
    }
}
