package dev.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.protocol.Engine;
import dev.millrace.broker.internal.simulation.FaithfulClient;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.Gap;
import dev.millrace.log.internal.LogSettings;
import dev.millrace.log.internal.LogSettings.WhenFull;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import dev.millrace.server.simulation.UnreliableDatabase.Row;
import dev.millrace.sql.internal.SqlWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One seeded run: clients, broker, log, integration and database take random turns, among random faults. */
final class Simulation implements AutoCloseable {
    private static final int STEPS = 450;
    private static final int MAX_ROUNDS_TO_DRAIN = 500;

    private record Action(int weight, Runnable run) {}

    private record Backup(
            SimulatedDisk disk, List<RecordedStore.Recorded> stored, Set<String> acknowledged, int logged) {}

    private final SimulatedBroker broker;
    private final Random random;
    private final UnreliableDatabase database;
    private final LoggedMessages ledger = new LoggedMessages();
    private final SimulatedIntegration integration;
    private final FaithfulClient qos1;
    private final FaithfulClient qos2;
    private final FaithfulClient subscriber;
    private final List<FaithfulClient> clients;
    private final List<Action> actions = new ArrayList<>();

    /** By the cursor id of each replay, the entries that it must write. */
    private final Map<String, List<String>> replays = new HashMap<>();

    /** Whether the table may come to refuse what it once took. */
    private final boolean tightens;

    private int published;
    private Backup backup;
    private Twin twin;
    private boolean restored;
    private boolean failedOver;
    private boolean gapsAllowed;

    Simulation(long seed, SqlWriter sqlite) {
        broker = new SimulatedBroker(seed);
        random = broker.random;
        WhenFull whenFull = random.nextInt(4) == 0 ? WhenFull.DROP_OLDEST : WhenFull.REFUSE;
        gapsAllowed = whenFull == WhenFull.DROP_OLDEST;
        broker.logSettings = new LogSettings(16 << (10 + 2 * random.nextInt(3)), Duration.ofHours(1), whenFull);
        broker.start();
        database = new UnreliableDatabase(sqlite, random);
        database.split = seed % 3 == 0;
        tightens = seed % 4 == 0;
        integration = new SimulatedIntegration(broker, database, ledger::gapReported);
        integration.start();
        qos1 = new FaithfulClient(broker, "qos1");
        qos2 = new FaithfulClient(broker, "qos2");
        subscriber = new FaithfulClient(broker, "subscriber").subscribe("watched", 2);
        clients = List.of(qos1, qos2, subscriber);
        planWork();
        planFaults();
    }

    private void planWork() {
        actions.add(new Action(60, () -> publish(qos1, "plain", 1, random.nextInt(600))));
        actions.add(new Action(30, () -> publish(qos2, "watched", 2, 0)));
        actions.add(new Action(250, () -> anyClient().react()));
        actions.add(new Action(200, broker::turn));
        actions.add(new Action(120, this::sync));
        actions.add(new Action(70, this::stepAny));
        actions.add(new Action(random.nextInt(3) * 4, integration::retry));
        actions.add(new Action(random.nextInt(3) * 2, this::replay));
        actions.add(new Action(4, () -> database.fixes++));
        if (tightens) {
            actions.add(new Action(12, () -> database.fixes = random.nextInt(4)));
            actions.add(new Action(4, this::replay));
        }
        actions.add(new Action(10, integration::savePosition));
        actions.add(new Action(10, this::tick));
        actions.add(new Action(10, this::repair));
        actions.add(new Action(100, () -> twins().forEach(Twin::act)));
    }

    /** Each run has only some kinds of fault, since with all of them at once little else happens. */
    private void planFaults() {
        database.faultPercent = random.nextInt(3) * 15;
        // In some runs the replica is from before the first claim, and lags far behind.
        boolean lagging = random.nextInt(3) == 0;
        if (lagging) {
            database.replicate();
        }
        actions.add(new Action(10, database::deliverDelayed));
        actions.add(new Action(lagging ? 1 : 5, database::replicate));
        actions.add(new Action(2, this::backUp));
        Stream.<Runnable>of(
                        () -> restart(broker::cutPower),
                        () -> restart(broker::kill),
                        () -> broker.disk.killAfter(random.nextInt(10)),
                        () -> broker.disk.failSyncs(true),
                        () -> broker.disk.capacity(broker.disk.used() + random.nextInt(2000)),
                        () -> broker.clock.jump(Duration.ofMinutes(random.nextInt(-300, 300))),
                        () -> anyClient().dropConnection(),
                        () -> database.down = true,
                        () -> integration.commandsUntilKill = random.nextInt(5),
                        () -> integration.storeFaultPercent = 25,
                        this::deleteLetters,
                        this::failOver,
                        this::edit,
                        this::restore,
                        this::startTwin)
                .filter(fault -> random.nextInt(5) < 2)
                .forEach(fault -> actions.add(new Action(1 + random.nextInt(8), fault)));
    }

    void run() {
        int total = actions.stream().mapToInt(Action::weight).sum();
        for (int step = 0; step < STEPS; step++) {
            Iterator<Action> remaining = actions.iterator();
            Action action = remaining.next();
            for (int draw = random.nextInt(total); draw >= action.weight(); action = remaining.next()) {
                draw -= action.weight();
            }
            action.run().run();
        }
        broker.disk.killAfter(Long.MAX_VALUE);
        database.faultPercent = 0;
        integration.commandsUntilKill = Integer.MAX_VALUE;
        repair();
        drain();
        // A database that went back is noticed at the next claim, and so is a second node.
        passMinutes(1);
        check();
        String last = publish(qos1, "plain", 1, 0);
        twins().forEach(Twin::publish);
        drain();
        passMinutes(2);

        assertThat(qos1.acknowledged).as("taken once the faults have stopped").endsWith(last);
        check();
        checkLettersAndReplays();
        integration.checkThatItsCommandsMakeAnEqualStore();
        if (twin == null) {
            assertThat(integration.hasEverWarned())
                    .as("a warning without a second node")
                    .isFalse();
        } else {
            assertThat(List.of(integration, twin.integration)).allMatch(SimulatedIntegration::warnsOfASecondNode);
        }
        assertThat(ledger.hasGaps() && !gapsAllowed).as("a gap without a cause").isFalse();
        assertThat(subscriber.received).as("delivered at QoS 2").doesNotHaveDuplicates();
        if (!restored) {
            assertThat(subscriber.received).containsAll(qos2.acknowledged);
        }
    }

    /** Once the table takes everything, a letter is no excuse for a missing row. */
    private void checkLettersAndReplays() {
        database.fixes = Integer.MAX_VALUE;
        integration.retry();
        twins().forEach(each -> each.integration.retry());
        drain();
        check(Set.of());

        List<Row> rows = rows();
        List<Gap> gaps = new ArrayList<>(integration.replayGaps);
        twins().forEach(each -> gaps.addAll(each.integration.replayGaps));
        assertThat(gaps.isEmpty() || gapsAllowed)
                .as("a replay's gap has a cause")
                .isTrue();
        replays.forEach((cursorId, ids) -> assertThat(rows.stream()
                        .filter(row -> row.writer().equals(cursorId))
                        .map(Row::id)
                        .toList())
                .as("the rows of the replay %s", cursorId)
                .containsAll(ids.stream()
                        .filter(id -> !LoggedMessages.inAny(gaps, id))
                        .toList()));
        if (twin == null) {
            // A second node replays without knowing this one's letters.
            Set<String> written = new HashSet<>();
            for (Row row : rows) {
                assertThat(written.add(row.destination() + row.id())
                                || !row.writer().equals(UnreliableDatabase.RETRY))
                        .as("a retry writes no letter that has landed: %s", row)
                        .isTrue();
            }
        }
    }

    /**
     * A replay writes a message again. If the table now refuses it, a retry writes that copy in the replay's place. Such
     * copies are left out here, one for each letter that a replay has made.
     */
    private List<Row> rows() {
        List<String> owed = new ArrayList<>(integration.letteredByReplays);
        twins().forEach(each -> owed.addAll(each.integration.letteredByReplays));
        Set<String> written = new HashSet<>();
        List<Row> rows = new ArrayList<>();
        for (Row row : database.rows()) {
            boolean again = !written.add(row.destination() + row.id());
            if (!(tightens && again && row.writer().equals(UnreliableDatabase.RETRY) && owed.remove(row.id()))) {
                rows.add(row);
            }
        }
        return rows;
    }

    private void stepAny() {
        try {
            integration.stepAny();
        } catch (RecordedStore.Killed e) {
            restart(broker::kill);
        }
    }

    private void replay() {
        List<String> good = broker.logged(topic -> true).stream()
                .map(Entry::id)
                .filter(id -> !ledger.payloadOf(id).contains(UnreliableDatabase.BAD))
                .toList();
        integration.replay().ifPresent(cursorId -> replays.put(cursorId, good));
    }

    private void deleteLetters() {
        ledger.undo(integration.letterIds().stream().map(ledger::payloadOf).toList());
        integration.deleteLetters();
    }

    @Override
    public void close() {
        integration.close();
        twins().forEach(each -> each.integration.close());
    }

    private void check() {
        Set<String> letters = new HashSet<>(integration.letterIds());
        twins().forEach(each -> letters.addAll(each.integration.letterIds()));
        check(letters);
    }

    private void check(Set<String> letters) {
        check(rows(), letters);
        if (database.split) {
            assertThat(database.rows(UnreliableDatabase.MIDDLE + 1))
                    .as("rows that were filtered out")
                    .isEmpty();
            for (int index : UnreliableDatabase.NEIGHBOURS) {
                // The letter of a record beside it is no excuse, and retrying that writes nothing else.
                check(database.rows(index), Set.of());
                assertThat(database.rows(index)).noneMatch(row -> row.writer().equals(UnreliableDatabase.RETRY));
            }
        }
    }

    private void check(List<Row> rows, Set<String> letters) {
        Predicate<String> inTwin = id -> twin != null && twin.ledger.has(id);

        ledger.checkWritten(
                rows.stream().filter(row -> !inTwin.test(row.id())).toList(),
                letters.stream().filter(inTwin.negate()).toList());
        ledger.checkAcknowledged(qos1, 1, rows, letters);
        ledger.checkAcknowledged(qos2, 2, rows, letters);
        if (twin != null) {
            twin.ledger.checkWritten(
                    rows.stream().filter(row -> inTwin.test(row.id())).toList(),
                    letters.stream().filter(inTwin).toList());
            twin.ledger.checkAcknowledged(twin.publisher, 2, rows, letters);
        }
    }

    private void passMinutes(int minutes) {
        for (int i = 0; i < minutes; i++) {
            broker.clock.advance(Duration.ofMinutes(1));
            twins().forEach(each -> each.broker.clock.advance(Duration.ofMinutes(1)));
            drain();
        }
    }

    private void drain() {
        for (int rounds = 0, idle = 0; idle < 3; rounds++) {
            assertThat(rounds).as("rounds until everything has drained").isLessThan(MAX_ROUNDS_TO_DRAIN);
            boolean busy = clients.stream().filter(FaithfulClient::react).count() > 0;
            busy |= broker.turn();
            busy |= sync();
            busy |= !integration.step();
            busy |= qos1.unfinished() + qos2.unfinished() > 0 || broker.log().full();
            if (twin != null) {
                busy |= twin.work();
                busy |= !twin.integration.step();
            }
            tick();
            idle = busy ? 0 : idle + 1;
        }
    }

    private String publish(FaithfulClient publisher, String topic, int qos, int padding) {
        String payload = ++published + " ".repeat(padding) + (random.nextInt(6) == 0 ? database.badEnding() : "");
        publisher.publish(topic, payload, qos);
        return payload;
    }

    private FaithfulClient anyClient() {
        return clients.get(random.nextInt(clients.size()));
    }

    private boolean sync() {
        long before = broker.log().synced();
        boolean worked = broker.sync();
        if (broker.log().failure() != null) {
            // For a while the process lives on with a log that has failed.
            for (int i = 0; i < 3; i++) {
                clients.forEach(FaithfulClient::react);
                broker.turn();
            }
            restart(random.nextBoolean() ? broker::cutPower : broker::kill);
        } else if (broker.log().synced() > before) {
            ledger.read(broker);
        }
        return worked;
    }

    private void tick() {
        broker.clock.advance(Duration.ofMillis(Engine.TICK_MILLIS));
        broker.engine().tick();
    }

    private void repair() {
        database.down = false;
        broker.disk.failSyncs(false);
        broker.disk.capacity(Long.MAX_VALUE);
        integration.storeFaultPercent = 0;
        if (!integration.isRunning()) {
            integration.edit(true);
        }
    }

    private void restart(Runnable end) {
        end.run();
        broker.disk.failSyncs(false);
        broker.start();
        ledger.read(broker);
        integration.start();
    }

    private void failOver() {
        if (database.failOver()) {
            failedOver = true;
            gapsAllowed = true;
        }
    }

    private void edit() {
        int kind = random.nextInt(4);
        if (kind == 0) {
            gapsAllowed = true; // It stays disabled until the next repair.
            integration.edit(false);
        } else if (kind == 1 && !failedOver && backup == null) {
            // Otherwise it might leave a destination before it has noticed what that one lost.
            integration.redirect("destination " + random.nextLong());
            replays.clear();
        } else {
            integration.edit(true);
        }
    }

    private Set<String> acknowledged() {
        return Stream.concat(qos1.acknowledged.stream(), qos2.acknowledged.stream())
                .collect(Collectors.toCollection(HashSet::new));
    }

    private void backUp() {
        backup = new Backup(broker.disk.copy(), integration.stored(), acknowledged(), ledger.length());
        integration.lettered.clear();
    }

    private Stream<Twin> twins() {
        return Stream.ofNullable(twin);
    }

    private void startTwin() {
        if (backup == null) {
            backUp();
        }
        if (twin == null) {
            twin = new Twin(broker, ledger, backup.disk(), backup.stored(), database);
        }
    }

    private void restore() {
        if (backup == null) {
            return;
        }
        Set<String> later = acknowledged();
        later.removeAll(backup.acknowledged());
        integration.lettered.forEach(id -> later.add(ledger.payloadOf(id)));
        ledger.undo(later);
        ledger.branchAt(backup.logged());
        restored = true;
        replays.clear();
        restart(() -> {
            broker.cutPower();
            broker.disk = backup.disk().copy();
            integration.restore(backup.stored());
            qos1.forgetSession();
            qos2.forgetSession();
            subscriber.forgetSession();
            subscriber.received.clear();
        });
    }
}
