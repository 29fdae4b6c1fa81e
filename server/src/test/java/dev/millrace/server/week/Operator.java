package dev.millrace.server.week;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.week.CheckedTable.Trait;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * What an operator does, and what befalls one. Most steps only start something, so that the next ones meet it half
 * done. A feature joins the week by adding a step.
 */
final class Operator {
    enum Step {
        BACKUP,
        REPLAY,
        RETRY,
        EDIT,
        DROP_A_FILTER,
        ADD_OR_DROP_A_ROLLUP,
        OUTAGE,
        LOST_COMMIT,
        DATABASE_CRASH,
        KILL,
        RESTART,
        HANGUP,
        RELOAD,
        HEAVY_QUERY,
        LARGEST_PAYLOAD,
        IMPORT,
        RENAME,
        RECOMPUTE,
        ERASE
    }

    private static final List<String> HEAVY_QUERIES = List.of(
            "SELECT length(repeat('x', 3000000000))",
            "SELECT len(generate_series(TIMESTAMP '2026-01-01', TIMESTAMP '2027-01-01', INTERVAL 1 SECOND))",
            "SELECT median(a.range * b.range) FROM range(100000) a, range(100000) b",
            "SELECT length(string_agg(payload, '')) FROM messages, range(100)",
            "SELECT max(r) FROM (SELECT row_number() OVER (ORDER BY a.payload, b.id) r FROM messages a, messages b)");

    private static final Executor IN_BACKGROUND = task -> new Thread(task).start();
    private static final List<CheckedTable> STRICT = CheckedTable.with(Trait.STRICT);
    private static final List<String> WITH_STRAYS = List.of(CheckedTable.PLANT.get(0), "stray/{n}");

    private final PlantSite site;
    private final Plant plant;
    private final Archivist archivist;
    private final WeekModel model;
    private final Random random;
    private final Instant began = Instant.now();

    /** Raised before the node goes down and again once it is back, so that it is odd in between. */
    private final AtomicInteger downs = new AtomicInteger();

    private final AtomicInteger backupsChecked = new AtomicInteger();
    private CompletableFuture<Boolean> archived = CompletableFuture.completedFuture(false);
    private CompletableFuture<Void> backup = CompletableFuture.completedFuture(null);
    private CompletableFuture<Void> query = CompletableFuture.completedFuture(null);
    private int outageSteps;
    private int largestSent;
    private int edition;
    private boolean strict = true;
    private boolean secondRollup;

    Operator(PlantSite site, Plant plant, WeekModel model, Random random) {
        this.site = site;
        this.plant = plant;
        this.archivist = new Archivist(site.node);
        this.model = model;
        this.random = random;
    }

    void take(Step step) {
        plant.shoot(8);
        if (outageSteps > 0 && --outageSteps == 0) {
            endOutage();
        }
        switch (step) {
            case BACKUP -> backUp();
            case REPLAY -> CheckedTable.with(Trait.REPLAYED).forEach(this::replay);
            case RETRY -> {
                setStrict(!strict);
                STRICT.forEach(this::retry);
            }
            case EDIT ->
                CheckedTable.ALL.stream()
                        .filter(table -> table.isMadeThroughTheApi() && random.nextBoolean())
                        .forEach(table ->
                                site.integration(table).edit("metadata", Map.of("edit", random.nextInt() + "")));
            case DROP_A_FILTER -> strandLetters();
            case ADD_OR_DROP_A_ROLLUP -> setSecondRollup(!secondRollup);
            case OUTAGE -> {
                outageSteps = 2 + random.nextInt(3);
                if (random.nextBoolean()) {
                    site.network.refuse();
                } else {
                    site.network.freeze();
                }
            }
            case LOST_COMMIT -> {
                var unused = random.nextBoolean() ? site.network.cutAfter("COMMIT") : site.network.cutBefore("COMMIT");
            }
            case DATABASE_CRASH -> {
                site.postgres.crash();
                site.postgres.start();
            }
            case KILL -> cycle(site.node::kill);
            case RESTART -> cycle(() -> site.node.stop().orFail());
            case HANGUP -> site.node.process().signal("HUP");
            case RELOAD -> {
                site.declare(++edition);
                site.node.api().post("/api/reload", "").orFail();
            }
            case HEAVY_QUERY -> query();
            case LARGEST_PAYLOAD -> sendLargest();
            case IMPORT -> archivist.importAFile();
            case RENAME -> archivist.rename();
            case RECOMPUTE -> archivist.recompute();
            case ERASE -> archivist.erase();
        }
    }

    /** Ends what needs the load, with one more backup if the node went down under every other. */
    void finishUnderLoad() {
        endOutage();
        setSecondRollup(true);
        query.join();
        site.node.process().awaitUntil("the large payloads to be sent", () -> !plant.hasOrders());
        if (!archived.join() && backupsChecked.get() == 0) {
            backUp();
            archived.join();
        }
    }

    /** Takes the constraints off and puts the dropped filter back, so that every dead letter can become its row. */
    void landAllLetters() {
        setStrict(false);
        STRICT.forEach(table -> {
            site.integration(table).edit("topics", WITH_STRAYS);
            site.integration(table).retry();
            assertThat(PlantSite.letters(site.node, table))
                    .as("letters of " + table.name())
                    .isEmpty();
        });
    }

    /** Puts the constraints back and replays the week, which then meets rows that they refuse. Few seeds end that way. */
    void replayIntoStricterTables() {
        setStrict(true);
        for (CheckedTable table : STRICT) {
            if (table.traits().contains(Trait.REPLAYED)) {
                replay(table, began);
                site.check(model, table);
            }
        }
    }

    void checkRepairs() {
        archivist.check();
    }

    /** Returns how many backups were restored and checked, once the last one is. */
    int awaitBackups() {
        backup.join();
        return backupsChecked.get();
    }

    private void endOutage() {
        outageSteps = 0;
        site.network.admit();
        site.network.thaw();
    }

    private void cycle(Runnable stop) {
        downs.incrementAndGet();
        stop.run();
        site.node.start();
        downs.incrementAndGet();
    }

    /** A backup may fail only because the node went down under it, and must then leave no archive. */
    private void backUp() {
        backup.join();
        long due = model.acknowledged();
        int downsBefore = downs.get();
        Path archive = site.node.directory().resolve("backup.zip");
        archived = CompletableFuture.supplyAsync(
                () -> {
                    Finished command =
                            site.node.cli("backup", archive.toString()).start().awaitExit(PlantSite.PATIENCE);
                    if (command.status() != 0 && downs.get() != downsBefore) {
                        assertThat(archive).doesNotExist();
                        return false;
                    }
                    command.orFail();
                    return true;
                },
                IN_BACKGROUND);
        backup = archived.thenAcceptAsync(
                made -> {
                    if (made) {
                        site.checkBackup(archive, model, due);
                        Unchecked.run(() -> Files.delete(archive));
                        backupsChecked.incrementAndGet();
                    }
                },
                IN_BACKGROUND);
    }

    private void query() {
        query.join();
        int downsBefore = downs.get();
        String sql = HEAVY_QUERIES.get(random.nextInt(HEAVY_QUERIES.size()));
        query = CompletableFuture.runAsync(
                () -> {
                    try {
                        Api.Reply reply =
                                site.node.api().post("/api/sql", PlantSite.json(Map.of("sql", sql, "timeout", "2s")));
                        assertThat(reply.status())
                                .as(sql + " gave " + reply.body())
                                .isIn(200, 400);
                    } catch (IllegalStateException | AssertionError e) {
                        if (downs.get() == downsBefore) {
                            throw e;
                        }
                    }
                },
                IN_BACKGROUND);
    }

    private void replay(CheckedTable table) {
        if (random.nextInt(3) > 0) {
            long span = Instant.now().toEpochMilli() - began.toEpochMilli();
            replay(table, began.plusMillis(random.nextLong(-1000, span)));
        }
    }

    private void replay(CheckedTable table, Instant since) {
        if (start(site.integration(table).path() + "/replay", PlantSite.json(Map.of("since", since.toString())))) {
            model.replayed(table, since, Instant.now());
        }
    }

    private void retry(CheckedTable table) {
        start(site.integration(table).path() + "/dead-letters/retry", "");
    }

    /** Returns false if as many are running as may be. */
    private boolean start(String path, String body) {
        Api.Reply reply = site.node.api().post(path, body);
        assertThat(reply.status()).as(path + " gave " + reply.body()).isIn(202, 409);
        return reply.status() == 202;
    }

    private void setSecondRollup(boolean wanted) {
        secondRollup = wanted;
        site.integration(CheckedTable.named("summed_there"))
                .edit(
                        "rollups",
                        Stream.of("1m", "2m")
                                .limit(wanted ? 2 : 1)
                                .map(every -> Map.of("every", every))
                                .toList());
    }

    private void setStrict(boolean wanted) {
        if (strict != wanted) {
            strict = wanted;
            // A transaction that the frozen network holds open would keep the table locked.
            site.network.thaw();
            String change = wanted ? "ADD " + CheckedTable.PLAUSIBLE + " NOT VALID" : "DROP CONSTRAINT plausible";
            STRICT.forEach(table -> site.database.execute("ALTER TABLE " + table.name() + " " + change));
        }
    }

    /** Leaves dead letters whose topic their integrations no longer select. A retry must neither drop nor garble them. */
    private void strandLetters() {
        endOutage();
        setStrict(true);
        STRICT.forEach(table -> site.integration(table).edit("topics", WITH_STRAYS));
        plant.send(MessageKind.STRAY, random)
                .ifPresent(number -> site.node
                        .process()
                        .awaitUntil(
                                "the dead letters",
                                () -> STRICT.stream()
                                        .allMatch(table -> PlantSite.letters(site.node, table).stream()
                                                .anyMatch(letter -> letter.number() == number))));
        STRICT.forEach(table -> site.integration(table).edit("topics", CheckedTable.PLANT));
    }

    /** History keeps a document and an image of that size, and the volume has room for no more. */
    private void sendLargest() {
        if (largestSent++ == 0) {
            plant.order(MessageKind.DOCUMENT, Plant.LARGEST);
            plant.order(MessageKind.IMAGE, Plant.LARGEST);
        }
        plant.order(MessageKind.VIDEO, Plant.LARGEST);
    }
}
