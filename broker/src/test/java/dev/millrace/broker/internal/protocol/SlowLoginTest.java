package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.access.ConnectRequest;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.Limits;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** After a restart, devices wait in line for their password checks. The test decides when each is done. */
class SlowLoginTest {
    private final Users users = new Users("meter:right", true);
    private final List<Runnable> checks = new ArrayList<>();
    private final SimulatedBroker broker = new SimulatedBroker(0);
    private final Hello device = device("right");
    private boolean overloaded;

    private static Hello device(String password) {
        return Hello.v5("device").login("meter", password).will("status", "gone");
    }

    SlowLoginTest() {
        broker.access = users;
        broker.start();
    }

    private void restart() {
        broker.access = new Access() {
            @Override
            public CompletableFuture<Verdict> authenticate(ConnectRequest request) {
                CompletableFuture<Verdict> verdict = new CompletableFuture<>();
                checks.add(() -> verdict.complete(users.authenticate(request).join()));
                return overloaded ? CompletableFuture.completedFuture(Refusal.BUSY) : verdict;
            }

            @Override
            public Grant current(String principal) {
                return users.current(principal);
            }
        };
        broker.crashAndRestart();
    }

    private void check() {
        checks.remove(0).run();
        broker.settle();
    }

    private void pass(int seconds) {
        broker.pass(Duration.ofSeconds(seconds));
    }

    @Test
    void aWaitingDeviceKeepsItsWillWhileAnAbsentOnesIsPublishedOnTime() {
        broker.connect(device);
        broker.connect(Hello.v5("absent").login("meter", "right").will("status", "absent"));
        restart();
        SimulatedClient waiting = broker.open().hello(device);

        pass(10);
        assertThat(broker.loggedPayloads()).containsExactly("absent");
        pass(100);
        check();
        pass(100);

        assertThat(waiting.connAckCode()).isZero();
        assertThat(broker.loggedPayloads()).containsExactly("absent");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDeviceThatTiresOfWaitingHasItsKeepAliveToTryAgain(boolean triesAgain) {
        broker.connect(device.keepAlive(20));
        restart();
        broker.open().hello(device).drop();
        pass(600);
        check();

        pass(29);
        assertThat(broker.loggedPayloads()).isEmpty();
        if (triesAgain) {
            broker.open().hello(device);
            pass(5);
            check();
        }
        pass(2);

        assertThat(broker.loggedPayloads()).hasSize(triesAgain ? 0 : 1);
    }

    @Test
    void aDeviceThatIsToldToComeBackLaterKeepsItsWillForAsLongAsItDoes() {
        broker.connect(device);
        restart();
        overloaded = true;
        for (int attempt = 0; attempt < 5; attempt++) {
            assertThat(broker.open().hello(device).connAckCode()).isEqualTo(0x89);
            pass(8);
        }
        assertThat(broker.loggedPayloads()).isEmpty();

        pass(3);

        assertThat(broker.loggedPayloads()).containsExactly("gone");
    }

    @Test
    void wrongPasswordsThatOverlapDoNotSilenceAWill() {
        broker.connect(device);
        restart();
        broker.open().hello(device("wrong"));
        pass(15);
        broker.open().hello(device("also wrong"));

        check();
        pass(1);

        assertThat(broker.loggedPayloads()).containsExactly("gone");
    }

    @Test
    void aSocketThatCameInTimeMayFinishItsHandshake() {
        broker.connect(device);
        restart();
        pass(8);
        SimulatedClient slow = broker.open();
        pass(8);

        slow.hello(device);
        check();
        pass(30);

        assertThat(broker.loggedPayloads()).isEmpty();
    }

    @Test
    void largeConnectsWaitOnlyWithinTheirShareOfTheHeap() {
        broker.settings = Limits.broker(limits -> limits.heap = 1 << 20).settings;
        restart();
        Hello large = Hello.v5("large").login("meter", "right").will("status", "x".repeat(10_000));
        SimulatedClient first = broker.open().hello(large);

        assertThat(broker.open().hello(large).connAckCode()).isEqualTo(0x89);
        assertThat(broker.open().hello(device).hasConnAck())
                .as("a small one is refused")
                .isFalse();
        check();

        assertThat(first.connAckCode()).isZero();
        assertThat(broker.open().hello(large).hasConnAck())
                .as("the next is refused")
                .isFalse();
    }

    @Test
    void aSessionDoesNotExpireWhileItsClientWaits() {
        Hello reader = Hello.v5("reader").login("meter", "right").expiry(20);
        SimulatedClient before = broker.connect(reader).silent();
        before.subscribe("mail", 1);
        before.publish("mail", "kept", 1);
        restart();
        SimulatedClient waiting = broker.open().hello(reader);
        pass(60);

        check();

        assertThat(waiting.connAck().sessionPresent()).isTrue();
        assertThat(waiting.payloads()).containsExactly("kept");
    }
}
