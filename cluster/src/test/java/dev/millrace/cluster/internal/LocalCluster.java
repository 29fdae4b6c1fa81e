package dev.millrace.cluster.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.internal.ClusterStatus.MemberCondition;
import dev.millrace.cluster.internal.ClusterStatus.MemberStatus;
import dev.millrace.log.internal.Log;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.TcpProxy;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Three members in this process, with a proxy for each way between two, beside a model of what was acknowledged. */
final class LocalCluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(90);

    final List<LocalMember> members = new ArrayList<>();
    final List<String> records = new ArrayList<>();
    final List<String> commands = new ArrayList<>();
    final Path key;

    private final Path root;
    private final Random random = new Random(1);
    private final Map<String, TcpProxy> proxies = new HashMap<>();

    /** None is started. They are in order of address. */
    LocalCluster(Path root) {
        this.root = root;
        key = root.resolve("key");
        ClusterKey.generate(key);
        List<String> addresses =
                Stream.generate(LocalCluster::freeAddress).limit(3).sorted().toList();
        for (String address : addresses) {
            members.add(member(addresses, address));
            for (String other : addresses) {
                TcpProxy proxy = TcpProxy.to(port(other));
                proxies.put(way(address, other), proxy);
                System.setProperty(way(address, other), Ports.HOST + ":" + proxy.port());
            }
        }
    }

    static String freeAddress() {
        return Ports.HOST + ":" + Ports.free();
    }

    LocalMember member(List<String> addresses, String address) {
        return new LocalMember(
                new ClusterSettings(addresses.stream().sorted().toList(), address, key),
                root.resolve("member-" + port(address)));
    }

    private static int port(String address) {
        return Integer.parseInt(address.substring(address.indexOf(':') + 1));
    }

    private static String way(String from, String to) {
        return "millrace.cluster.via." + port(from) + "." + port(to);
    }

    static ConditionFactory await() {
        return Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .ignoreExceptions();
    }

    LocalMember leader() {
        return await().until(
                        () -> members.stream()
                                .filter(LocalMember::leads)
                                .findFirst()
                                .orElse(null),
                        Objects::nonNull);
    }

    List<LocalMember> allBut(LocalMember one) {
        return members.stream().filter(member -> member != one).toList();
    }

    void isolate(LocalMember member) {
        for (LocalMember other : allBut(member)) {
            proxies.get(way(member.address(), other.address())).refuse();
            proxies.get(way(other.address(), member.address())).refuse();
        }
    }

    void breakConnections(LocalMember from, LocalMember to) {
        proxies.get(way(from.address(), to.address())).cut();
    }

    void heal() {
        proxies.values().forEach(TcpProxy::admit);
    }

    byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        return bytes;
    }

    /**
     * Has the leader append a record, and waits for its acknowledgement. If a busy machine costs that leader its term,
     * the next one's log says whether the record was kept.
     */
    void write(int size) throws InterruptedException {
        ByteBuffer body = ByteBuffer.wrap(bytes(size));
        while (true) {
            Log log = term().log();
            String record = LocalMember.describe(log.append(body), log.epoch(), body);
            log.requestSync();
            while (log.failure() == null && !log.awaitSynced(log.end(), Duration.ofMillis(100))) {
                assertThat(Thread.interrupted()).isFalse();
            }
            if (log.synced() == log.end() || leader().records().contains(record)) {
                records.add(record);
                return;
            }
        }
    }

    void propose(int size) {
        byte[] command = bytes(size);
        String line = LocalMember.describe(0, 0, ByteBuffer.wrap(command));
        await().until(() -> {
            LocalMember leader = leader();
            Leadership term = leader.term;
            if (!leader.commands().contains(line)) {
                term.propose(command);
                assertThat(leader.commands()).contains(line);
            }
            return true;
        });
        commands.add(line);
    }

    private Leadership term() {
        return await().until(() -> leader().term, Objects::nonNull);
    }

    static MemberStatus statusOf(LocalMember member, LocalMember asked) {
        return asked.cluster.status().members().stream()
                .filter(each -> each.address().equals(member.address()))
                .findFirst()
                .orElseThrow();
    }

    /** Every member votes, and has exactly what was acknowledged. */
    void assertAgreement() {
        await().untilAsserted(() -> {
            assertThat(leader().cluster.status().members())
                    .extracting(MemberStatus::state)
                    .containsExactlyInAnyOrder(
                            MemberCondition.LEADER, MemberCondition.FOLLOWER, MemberCondition.FOLLOWER);
            for (LocalMember member : members) {
                assertThat(member.log.synced())
                        .as(member.address())
                        .isEqualTo(leader().log.end());
                assertThat(member.commands()).as(member.address()).isEqualTo(commands);
            }
        });
        members.forEach(
                member -> assertThat(member.records()).as(member.address()).isEqualTo(records));
    }

    /** The leader last, since it would hand over. */
    void stopAll() {
        members.stream().filter(member -> !member.leads()).forEach(LocalMember::stop);
        members.forEach(LocalMember::stop);
    }

    @Override
    public void close() {
        stopAll();
        proxies.values().forEach(TcpProxy::close);
        proxies.keySet().forEach(System::clearProperty);
    }
}
