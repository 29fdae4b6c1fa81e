package dev.millrace.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.feed.Feeds;
import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.broker.internal.protocol.BrokerStats;
import dev.millrace.broker.internal.protocol.Engine;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogSettings;
import dev.millrace.log.internal.simulation.SimulatedClock;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import io.netty.channel.embedded.EmbeddedChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** The real engine and log on a simulated disk and clock. It has no threads: nothing happens until a test turns it. */
public final class SimulatedBroker {
    private static final int MAX_ROUNDS = 1_000_000;

    public final SimulatedClock clock = new SimulatedClock();
    public final Random random;

    // A change to any of these four holds from the next start.
    public SimulatedDisk disk;
    public BrokerSettings settings = BrokerSettings.DEFAULTS;
    public LogSettings logSettings = LogSettings.DEFAULTS;
    public Access access = new Users("", true);

    private final List<SimulatedClient> clients = new ArrayList<>();
    private EmbeddedChannel loop;
    private Log log;
    private Feeds feeds;
    private Engine engine;

    public SimulatedBroker(long seed) {
        // The first draws of Random barely differ between small seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        disk = new SimulatedDisk(random.nextLong());
    }

    public static SimulatedBroker started() {
        return new SimulatedBroker(0).start();
    }

    public SimulatedBroker start() {
        loop = new EmbeddedChannel();
        log = Log.open(disk, clock, random, logSettings);
        feeds = new Feeds(log, clock, settings.node());
        engine = new Engine(loop.eventLoop(), log, clock, settings, access, feeds::wants);
        log.startRetention();
        return this;
    }

    /** Loses what was not synced, and what clients have not yet read. */
    public void cutPower() {
        disk.powerCut();
        abandon();
    }

    /** Ends the process, and leaves the kernel's cache. */
    public void kill() {
        disk.kill();
        abandon();
    }

    public void crashAndRestart() {
        cutPower();
        start();
    }

    public void stop() {
        var unused = engine.beginStop();
        settle();
        engine.finishStop();
        abandon();
    }

    private void abandon() {
        log.close();
        clients.forEach(SimulatedClient::sever);
        clients.clear();
    }

    /** A socket that has sent nothing yet. */
    public SimulatedClient open() {
        SimulatedClient client = new SimulatedClient(this, engine.newHandler());
        clients.add(client);
        return client;
    }

    /** A client that has been let in. */
    public SimulatedClient connect(Hello hello) {
        SimulatedClient client = open().hello(hello);
        assertThat(client.connAckCode()).as("the CONNACK's code").isZero();
        return client;
    }

    /** An MQTT 5 client with a clean session. */
    public SimulatedClient connect(String clientId) {
        return connect(Hello.v5(clientId));
    }

    /** Runs the broker and its clients for one round, while the disk stands still. Returns whether any bytes moved. */
    public boolean turn() {
        boolean moved = false;
        for (SimulatedClient client : List.copyOf(clients)) {
            moved |= client.transmit();
        }
        loop.runPendingTasks();
        for (SimulatedClient client : List.copyOf(clients)) {
            moved |= client.receive();
        }
        clients.removeIf(SimulatedClient::isClosed);
        return moved || loop.hasPendingTasks();
    }

    /** Lets the log write once, and tells the broker. Returns whether the log had anything to do. */
    public boolean sync() {
        boolean worked = log.turn();
        engine.logMoved();
        return worked;
    }

    /** Runs until nothing more happens without a sync. */
    public void settleWithoutDisk() {
        runUntilIdle(false);
    }

    /** Runs until nothing more happens. */
    public void settle() {
        runUntilIdle(true);
    }

    /** Runs until nothing more happens, with these clients answering and reconnecting. */
    public void settleWith(List<FaithfulClient> faithful) {
        for (int rounds = 0, reacting = 1; reacting > 0; rounds++) {
            assertThat(rounds).as("rounds until the clients are idle").isLessThan(MAX_ROUNDS);
            settle();
            reacting = (int) faithful.stream().filter(FaithfulClient::react).count();
        }
    }

    private void runUntilIdle(boolean withDisk) {
        // A sync that fails reports no work, but the round after it has some.
        for (int rounds = 0, idle = 0; idle < 2; rounds++) {
            assertThat(rounds).as("rounds until the broker is idle").isLessThan(MAX_ROUNDS);
            boolean moved = turn();
            boolean synced = withDisk && sync();
            idle = moved || synced ? 0 : idle + 1;
        }
    }

    /** Lets time pass, tick by tick. */
    public void pass(Duration duration) {
        for (long left = duration.toMillis(); left > 0; left -= Engine.TICK_MILLIS) {
            clock.advance(Duration.ofMillis(Engine.TICK_MILLIS));
            engine.tick();
            settle();
        }
    }

    public Log log() {
        return log;
    }

    public Engine engine() {
        return engine;
    }

    public Feeds feeds() {
        return feeds;
    }

    public BrokerStats stats() {
        return engine.inspector().stats();
    }

    public long dropped(Drop reason) {
        return stats().dropped().get(reason);
    }

    /** What an integration that read the whole log would get. */
    public List<Entry> logged(Predicate<String> topics, Event.Type... events) {
        List<Entry> entries = new ArrayList<>();
        try (LogFeed feed = feeds.open("test", log.cursor(log.start()), topics, Set.of(events));
                Source source = feed.open()) {
            source.resume(partition -> null);
            for (Batch batch = source.poll(1000, Duration.ZERO);
                    !batch.entries().isEmpty();
                    batch = source.poll(1000, Duration.ZERO)) {
                entries.addAll(batch.entries());
                source.acknowledge(batch);
            }
        }
        return entries;
    }

    /** The payloads of all messages in the log, as text. */
    public List<String> loggedPayloads() {
        return logged(topic -> true).stream()
                .map(entry -> new String(((Message) entry).payload(), UTF_8))
                .toList();
    }

    public List<Event> events(Event.Type... types) {
        return logged(topic -> false, types).stream().map(Event.class::cast).toList();
    }
}
