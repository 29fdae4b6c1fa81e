package dev.millrace.server.week;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.week.Operator.Step;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Faults live where features meet, so this takes every {@link Step} in an order drawn from {@code -Dmillrace.seed},
 * under steady load, and then checks every {@link CheckedTable} against what was acknowledged. {@code -Dmillrace.weekMinutes}
 * repeats the round for that long.
 */
class OperatorsWeekIT {
    private static final long SEED = Long.getLong("millrace.seed", 1);
    private static final Duration LENGTH = Duration.ofMinutes(Integer.getInteger("millrace.weekMinutes", 0));

    private final Random random = new Random(SEED);
    private final WeekModel model = new WeekModel();

    @Test
    @Timeout(value = 3, unit = TimeUnit.HOURS) // Each wait has its own limit; this one allows for a long run.
    void everyTableHoldsWhatWasAcknowledgedOnce() {
        try (PlantSite site = new PlantSite(LENGTH)) {
            site.open();
            Operator operator;
            try (Plant plant = new Plant(site.node.mqttPort(), model)) {
                plant.start(random);
                operator = new Operator(site, plant, model, random);
                work(site, operator);
            }
            operator.checkRepairs();
            site.check(model);
            int backups = operator.awaitBackups();
            assertThat(backups).isPositive();
            operator.landAllLetters();
            operator.replayIntoStricterTables();
            operator.landAllLetters();
            site.check(model);
            System.out.printf("Seed %d on %s: %s; %d backups restored%n", SEED, site, model, backups);
        }
    }

    private void work(PlantSite site, Operator operator) {
        Instant end = Instant.now().plus(LENGTH);
        List<Step> round = new ArrayList<>(List.of(Step.values()));
        do {
            Collections.shuffle(round, random);
            for (Step step : round) {
                long answers = model.answered() + 50 + random.nextInt(300);
                site.node.process().awaitUntil("answers to publishes", () -> model.answered() >= answers);
                System.out.println(Instant.now() + " " + step + " after " + model.acknowledged());
                operator.take(step);
            }
        } while (Instant.now().isBefore(end));
        operator.finishUnderLoad();
        System.out.println(Instant.now() + " The load ends");
    }
}
