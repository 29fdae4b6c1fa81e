package dev.millrace.server.week;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.server.week.PlantMessage.Facts;
import dev.millrace.server.week.WeekModel.Found;
import dev.millrace.server.week.WeekModel.Listed;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The one letter that may stand beside a row must not hide any other. */
class WeekModelTest {
    private static final CheckedTable KEYED = table("keyed");
    private static final long RECEIVED = 10;
    private static final long WRITTEN = 20;

    private final WeekModel model = new WeekModel();

    private static CheckedTable table(String name) {
        return CheckedTable.ALL.stream()
                .filter(table -> table.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private static Instant at(long second) {
        return Instant.ofEpochSecond(second);
    }

    private void checkARowWithLetters(int level, long... made) {
        Facts message = new Facts(MessageKind.READING, 1, level, "fields", "digest");
        model.sending(message);
        model.acknowledge(message);
        model.check(
                KEYED,
                List.of(new Found(1, "fields", Optional.of(at(WRITTEN)))),
                LongStream.of(made)
                        .mapToObj(second -> new Listed(1, at(RECEIVED), at(second)))
                        .toList(),
                model.acknowledged());
    }

    private void assertFault(int level, long... made) {
        assertThatThrownBy(() -> checkARowWithLetters(level, made)).hasMessageContaining("has [fields, a dead letter");
    }

    @Test
    void aReplayAccountsForOneLetterThatIsNewerThanARowThatTheTableMayRefuse() {
        model.replayed(KEYED, at(RECEIVED), at(30));

        checkARowWithLetters(-1, WRITTEN + 11);
        assertFault(-1, WRITTEN - 1);
        assertFault(-1, WRITTEN + 11, WRITTEN + 12);
        assertFault(0, WRITTEN + 11);
    }

    @Test
    void replaysOfOtherMessagesAndTablesAccountForNone() {
        model.replayed(KEYED, at(RECEIVED + 1), at(30));
        model.replayed(KEYED, at(0), at(RECEIVED - 1));
        model.replayed(table("seen"), at(0), at(30));

        assertFault(-1, WRITTEN + 11);
    }
}
