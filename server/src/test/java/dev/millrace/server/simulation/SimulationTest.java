package dev.millrace.server.simulation;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.log.internal.simulation.Seeds;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class SimulationTest {
    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // -Dseeds can ask for any number, and each run bounds its own rounds.
    void everyAcknowledgedMessageIsARowOnceOrADeadLetterOrInAReportedGap(@TempDir Path directory) {
        SqlSettings file = SqlSettings.of("sqlite:///" + directory.resolve("destination.db"));
        try (SqlWriter sqlite = SqlWriter.open("simulation", file, () -> null)) {
            Seeds.check(200, seed -> {
                try (Simulation simulation = new Simulation(seed, sqlite)) {
                    simulation.run();
                }
            });
        }
    }

    /** The seed draws a failover, then one node's retry of a letter that both list, and then the other's refused replay. */
    @Test
    void aReplayLeavesTheReceiptOfALetterThatAnotherNodeHasLanded(@TempDir Path directory) {
        SqlSettings file = SqlSettings.of("sqlite:///" + directory.resolve("destination.db"));
        try (SqlWriter sqlite = SqlWriter.open("simulation", file, () -> null);
                Simulation simulation = new Simulation(648, sqlite)) {
            simulation.run();
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void onChangeAndLatestMakeTheSameRowsWhateverHappens(@TempDir Path directory) {
        SqlSettings file = SqlSettings.of("sqlite:///" + directory.resolve("destination.db"));
        try (SqlWriter sqlite = SqlWriter.open("simulation", file, () -> null);
                SqlWriter uncursored = SqlWriter.open("simulation", file.with(Delivery.AT_LEAST_ONCE), () -> null)) {
            Seeds.check(8, seed -> {
                try (SeriesSimulation simulation =
                        new SeriesSimulation(seed, sqlite, seed % 4 == 0 ? uncursored : null)) {
                    simulation.run();
                }
            });
        }
    }
}
