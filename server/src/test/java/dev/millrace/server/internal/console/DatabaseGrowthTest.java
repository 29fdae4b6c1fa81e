package dev.millrace.server.internal.console;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseGrowthTest {
    private static final long GIB = 1L << 30;

    @TempDir
    private Path directory;

    private static Instant day(int number) {
        return Instant.EPOCH.plus(Duration.ofDays(number));
    }

    private DatabaseGrowth started() {
        return new DatabaseGrowth(directory.resolve("sizes"));
    }

    @Test
    void goesByTheLastWeekThroughARestartAndATornFile() throws IOException {
        DatabaseGrowth growth = started();
        growth.note(day(0), 0);
        assertThat(growth.daysToFill(GIB, day(0).plusSeconds(14), GIB)).isEmpty();
        for (int day = 1; day <= 10; day++) {
            growth.note(day(day), (100 + day) * GIB);
        }
        Files.writeString(directory.resolve("sizes"), "1970-01-", StandardOpenOption.APPEND);

        assertThat(started().daysToFill(30 * GIB, day(10), 110 * GIB)).hasValue(30);
        assertThat(started().daysToFill(-1, day(10), 110 * GIB)).hasValue(0);
    }

    @Test
    void beginsAnewOnceTheDatabaseHasShrunk() {
        DatabaseGrowth growth = started();
        growth.note(day(0), 50 * GIB);
        assertThat(growth.daysToFill(GIB, day(1), 50 * GIB)).isEmpty();

        growth.note(day(1), GIB);
        assertThat(growth.daysToFill(10 * GIB, day(2), 3 * GIB)).hasValue(5);
    }
}
