package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.access.ClientCertificate;
import dev.millrace.broker.internal.access.ConnectRequest;
import dev.millrace.broker.internal.access.RuleLists;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.ReceivedPacket;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.log.internal.simulation.Seeds;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttVersion;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PermissionTest {
    private static final int NOT_AUTHORIZED = 0x87;

    private final EditableLogins logins = new EditableLogins();
    private final SimulatedBroker broker = new SimulatedBroker(0);
    private final SimulatedClient operator;

    PermissionTest() {
        broker.access = logins;
        logins.put("plug", 1, List.of("%u/#"));
        operator = broker.start().connect("operator");
    }

    private static Hello plug() {
        return Hello.v5("plug-1").login("plug", "secret");
    }

    private void edit(long credential, String... rules) {
        logins.put("plug", credential, List.of(rules));
        broker.engine().reauthorize();
        broker.settle();
    }

    private void delete() {
        logins.grants.remove("plug");
        broker.engine().reauthorize();
        broker.settle();
    }

    @ParameterizedTest
    @CsvSource({"MQTT_5, 1, 135", "MQTT_5, 2, 135", "MQTT_5, 0, 0", "MQTT_3_1_1, 1, 0", "MQTT_3_1_1, 2, 0"})
    void aRefusedPublishGoesNowhereAndTheClientStays(MqttVersion version, int qos, int code) {
        operator.subscribe("#", 2);
        SimulatedClient plug = broker.connect(new Hello(version, "plug-1").login("plug", "secret"));

        assertThat(plug.retain("boiler/set", "on", qos)).isEqualTo(code);
        plug.publish("plug/power", "5", 1);

        assertThat(operator.payloads()).containsExactly("5");
        assertThat(broker.loggedPayloads()).containsExactly("5");
    }

    @ParameterizedTest
    @CsvSource({"plug/+, 1", "$share/g/plug/#, 1", "+/power, 135", "'#', 135", "$share/plug/#, 135", "plug2/#, 135"})
    void aFilterIsGrantedOnlyIfTheRulesCoverIt(String filter, int code) {
        assertThat(broker.connect(plug()).subscribe(filter, 1)).isEqualTo(code);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aNarrowedLoginLosesItsTopicsFromTheNextPacket(int qos) {
        SimulatedClient plug = broker.connect(plug());
        plug.subscribe("plug/#", qos);

        edit(1, "%u/kept");
        operator.publish("plug/lost", "lost", qos);
        operator.publish("plug/kept", "kept", qos);

        assertThat(plug.payloads()).containsExactly("kept");
        assertThat(plug.publish("plug/lost", "x", 1)).isEqualTo(NOT_AUTHORIZED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void narrowingHoldsForWhatIsQueuedOrUnacknowledged(boolean whileStopped) {
        SimulatedClient plug = broker.connect(plug().persistent()).silent();
        plug.subscribe("plug/#", 1);
        operator.publish("plug/lost", "unacknowledged", 1);
        plug.drop();
        operator.publish("plug/lost", "queued", 1);
        operator.publish("plug/kept", "kept", 1);

        if (whileStopped) {
            logins.put("plug", 1, List.of("%u/kept"));
            broker.crashAndRestart();
        } else {
            edit(1, "%u/kept");
        }

        assertThat(broker.connect(plug().persistent()).payloads()).containsExactly("kept");
        assertThat(broker.dropped(Drop.NOT_AUTHORIZED)).isEqualTo(2);
    }

    @Test
    void narrowingHoldsForRetainedMessagesThatAreStillOwed() {
        List.of("a", "b", "c").forEach(name -> operator.retain("plug/" + name, name, 1));
        SimulatedClient plug =
                broker.connect(plug().with(MqttProperties.RECEIVE_MAXIMUM, 1)).silent();
        plug.subscribe("plug/#", 1);
        ReceivedPacket first = plug.messages().get(0);

        edit(1, "%u/c");
        plug.answer(first);
        broker.settle();

        assertThat(plug.payloads()).containsExactly("c");
    }

    @Test
    void aNarrowedMemberTakesNothingFromItsGroup() {
        SimulatedClient plug = broker.connect(plug());
        plug.subscribe("$share/g/plug/#", 1);
        operator.subscribe("$share/g/plug/#", 1);

        edit(1, "%u/other");
        List.of("1", "2", "3").forEach(payload -> operator.publish("plug/work", payload, 1));

        assertThat(operator.payloads()).containsExactly("1", "2", "3");
    }

    @Test
    void aDeletedLoginIsDisconnectedWithNoWillAndCannotReturn() {
        operator.subscribe("#", 1);
        SimulatedClient plug = broker.connect(plug().persistent().will("plug/online", "false"));

        delete();

        assertThat(plug.disconnectCode()).isEqualTo(NOT_AUTHORIZED);
        assertThat(operator.messages()).isEmpty();
        assertThat(broker.stats().sessions()).isEqualTo(1);
        assertThat(broker.open().hello(plug()).connAckCode()).isEqualTo(0x86);
    }

    @Test
    void aDeletedLoginLosesItsOfflineQueueAndPendingWill() {
        SimulatedClient plug =
                broker.connect(plug().persistent().will("plug/online", "false").willDelay(5));
        plug.subscribe("plug/#", 1);
        plug.drop();
        operator.publish("plug/set", "on", 1);

        delete();
        edit(1, "%u/#");
        broker.crashAndRestart();
        broker.pass(Duration.ofSeconds(20));

        SimulatedClient successor = broker.connect(plug().persistent());
        assertThat(successor.connAck().sessionPresent()).isFalse();
        assertThat(broker.loggedPayloads()).containsExactly("on");
    }

    @Test
    void aNewPasswordDisconnectsAndKeepsTheSession() {
        SimulatedClient plug = broker.connect(plug().persistent());

        edit(2, "%u/#");

        assertThat(plug.disconnectCode()).isEqualTo(NOT_AUTHORIZED);
        assertThat(broker.connect(plug().persistent()).connAck().sessionPresent())
                .isTrue();
    }

    @Test
    void aWillOutsideTheRulesRefusesTheConnection() {
        assertThat(broker.open().hello(plug().will("boiler/set", "on")).connAckCode())
                .isEqualTo(NOT_AUTHORIZED);
        assertThat(broker.loggedPayloads()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWillIsCheckedAgainWhenItFires(boolean alreadyOffline) {
        SimulatedClient plug =
                broker.connect(plug().persistent().will("plug/online", "false").willDelay(5));
        if (alreadyOffline) {
            plug.drop();
        }

        edit(1, "%u/power");
        plug.drop();
        broker.pass(Duration.ofSeconds(6));

        assertThat(broker.loggedPayloads()).isEmpty();
        assertThat(broker.events(Event.Type.CLIENT_AUTHORIZATION_FAILED)).hasSize(1);
    }

    @Test
    void aRestrictedLoginCannotTakeOverOrInheritAnothersClientId() {
        logins.put("lamp", 1, List.of("%u/#"));
        Hello intruder = Hello.v5("plug-1").login("lamp", "secret");
        SimulatedClient plug = broker.connect(plug().persistent());

        assertThat(broker.open().hello(intruder).connAckCode()).isEqualTo(NOT_AUTHORIZED);
        assertThat(plug.isClosed()).isFalse();

        plug.disconnect();
        broker.crashAndRestart();
        assertThat(broker.open().hello(intruder.persistent()).connAckCode()).isEqualTo(NOT_AUTHORIZED);
        assertThat(broker.connect(Hello.v5("plug-1").persistent()).connAck().sessionPresent())
                .as("an unrestricted client may")
                .isTrue();
    }

    private SimulatedClient filtering(String name, String... subscribe) {
        RuleLists lists = new RuleLists(List.of(), List.of(subscribe), List.of(), List.of("+/secret"));
        logins.grants.put(name, new Grant(name, name, 1, new Rules(lists, RuleLists.NONE, true).expand(name, "ha")));
        return broker.connect(Hello.v5(name).login(name, "secret").persistent().will("boiler/set", "on"));
    }

    @Test
    void aLoginThatFiltersIsSentWhatItMayReadAndNothingCountsAsLost() {
        List.of("a/retained", "a/secret", "b/retained").forEach(topic -> operator.retain(topic, topic, 1));
        SimulatedClient reader = filtering("reader", "a/#");
        assertThat(reader.subscribe("#", 1)).isEqualTo(1);
        List.of("a/live", "a/secret", "b/live").forEach(topic -> operator.publish(topic, topic, 0));
        assertThat(reader.payloads()).containsExactly("a/retained", "a/live");

        reader.drop();
        List.of("a/queued", "a/secret", "b/queued").forEach(topic -> operator.publish(topic, topic, 1));
        broker.crashAndRestart();

        assertThat(filtering("reader", "a/#").payloads()).containsExactly("a/queued");
        assertThat(broker.dropped(Drop.NOT_AUTHORIZED)).isZero();
        assertThat(broker.loggedPayloads()).as("its will").doesNotContain("on");
    }

    @ParameterizedTest
    @CsvSource({"0, true", "1, true", "2, true", "1, false"})
    void eachMessageOfAGroupGoesToOneMemberThatMayReadIt(int qos, boolean withFullMember) {
        List<SimulatedClient> members =
                List.of(filtering("a", "a/#", "both/#"), filtering("b", "b/#", "both/#"), operator);
        members.subList(0, withFullMember ? 3 : 2).forEach(member -> member.subscribe("$share/g/#", qos));
        List<String> topics = IntStream.range(0, 40)
                .mapToObj(i -> List.of("a/", "b/", "both/", "both/", "c/").get(i % 5) + i)
                .toList();

        topics.forEach(topic -> operator.publish(topic, topic, qos));

        List<List<String>> got = members.stream().map(SimulatedClient::payloads).toList();
        assertThat(got.get(0)).isNotEmpty().allMatch(topic -> topic.matches("(a|both)/.*"));
        assertThat(got.get(1)).isNotEmpty().allMatch(topic -> topic.matches("(b|both)/.*"));
        assertThat(got.stream().flatMap(List::stream))
                .containsExactlyInAnyOrderElementsOf(topics.stream()
                        .filter(topic -> withFullMember || !topic.startsWith("c"))
                        .toList());
    }

    @Test
    void aMemberThatFiltersNeitherTakesNorWaitsBehindWhatIsKeptForAnAbsentOne() {
        SimulatedClient full = broker.connect(Hello.v5("full").persistent());
        full.subscribe("$share/g/#", 1);
        full.drop();
        operator.publish("b/1", "before", 1);
        SimulatedClient partial = filtering("a", "a/#");
        partial.subscribe("$share/g/#", 1);
        operator.publish("b/2", "after", 1);
        operator.publish("a/1", "its own", 1);
        assertThat(partial.payloads()).containsExactly("its own");

        broker.crashAndRestart();

        assertThat(filtering("a", "a/#").payloads()).doesNotContain("before", "after");
        assertThat(broker.connect(Hello.v5("full").persistent()).payloads()).containsExactly("before", "after");
    }

    @Test
    void theClientIdIsFilledInAgainAfterAnEditAndForAWill() {
        edit(1, "dev/%c/#");
        SimulatedClient plug = broker.connect(plug().will("dev/plug-1/online", "false"));

        edit(1, "dev/%c/#", "other");

        assertThat(List.of("dev/plug-1/a", "dev/plug-2/a"))
                .map(topic -> plug.publish(topic, "1", 1))
                .containsExactly(0, NOT_AUTHORIZED);
        plug.drop();
        broker.pass(Duration.ofSeconds(1));
        assertThat(broker.loggedPayloads()).containsExactly("1", "false");
    }

    @Test
    void aClientIsDisconnectedWhenItsGrantExpires() {
        logins.grants.compute(
                "plug",
                (name, grant) ->
                        grant.by(new Access.JwtProof("key", null, List.of(), "sub"), broker.clock.millis() + 10_000));
        SimulatedClient plug = broker.connect(plug());

        broker.pass(Duration.ofSeconds(9));
        assertThat(plug.isClosed()).isFalse();
        broker.pass(Duration.ofSeconds(1));
        assertThat(plug.disconnectCode()).isEqualTo(NOT_AUTHORIZED);
    }

    @Test
    void aClientIsDisconnectedWhenItsKeyIsWithdrawnThoughNobodyTellsTheBroker() {
        logins.grants.compute(
                "plug", (name, grant) -> grant.by(new Access.JwtProof("key", null, List.of(), "sub"), Grant.NEVER - 1));
        SimulatedClient plug = broker.connect(plug());
        broker.pass(Duration.ofSeconds(1));
        assertThat(plug.isClosed()).isFalse();

        logins.upheld = false;

        broker.pass(Duration.ofSeconds(1));
        assertThat(plug.disconnectCode()).isEqualTo(NOT_AUTHORIZED);
    }

    @Test
    void whateverTheRulesBecomeNoDeliveredTopicLiesOutsideThem() {
        List<String> topics = List.of("a", "b", "a/a", "a/b", "b/a", "b/b", "a/a/b", "$s/a");
        List<String> filters = List.of("#", "+", "+/+", "a/#", "b/#", "+/a", "a/+", "a/b", "+/+/b", "$s/#", "b");
        AtomicInteger delivered = new AtomicInteger();
        Seeds.check(30, seed -> {
            SimulatedBroker node = new SimulatedBroker(seed);
            Random random = node.random;
            node.access = logins;
            List<String> rules = List.of("#", "$s/#");
            logins.put("plug", 1, rules);
            SimulatedClient publisher = node.start().connect("publisher");
            SimulatedClient plug = node.connect(plug().persistent());
            for (int step = 0; step < 100; step++) {
                String filter = filters.get(random.nextInt(filters.size()));
                int choice = random.nextInt(10);
                if (choice == 0) {
                    rules = List.of(filter, filters.get(random.nextInt(filters.size())));
                    logins.put("plug", 1, rules);
                    node.engine().reauthorize();
                } else if (choice == 1 && plug.isClosed()) {
                    plug = node.connect(plug().persistent());
                } else if (choice == 1) {
                    plug.drop();
                } else if (choice < 5 && !plug.isClosed()) {
                    plug.subscribe(random.nextInt(4) == 0 ? "$share/g/" + filter : filter, random.nextInt(3));
                } else {
                    publisher.retain(topics.get(random.nextInt(topics.size())), "m", random.nextInt(3));
                }
                for (ReceivedPacket message : plug.messages()) {
                    delivered.incrementAndGet();
                    assertThat(rules).anyMatch(rule -> TopicFilter.parse(rule).matches(message.topic()));
                }
            }
        });
        assertThat(delivered).hasPositiveValue();
    }

    /** Lets in anonymous clients, and its logins with any password. */
    private static final class EditableLogins implements Access {
        private final Users anonymous = new Users("", true);
        private final Map<String, Grant> grants = new HashMap<>();
        private boolean upheld = true;

        void put(String name, long credential, List<String> rules) {
            grants.put(name, new Grant(name, name, credential, new Rules(rules, rules).expand(name, "homeassistant")));
        }

        @Override
        public CompletableFuture<Verdict> authenticate(ConnectRequest request) {
            String username = request.connect().username();
            return grants.containsKey(username)
                    ? CompletableFuture.completedFuture(grants.get(username))
                    : anonymous.authenticate(request);
        }

        @Override
        public boolean upholds(Grant admitted, ClientCertificate certificate) {
            return upheld;
        }

        @Override
        public Grant current(String principal) {
            return grants.getOrDefault(principal, anonymous.current(principal));
        }
    }
}
