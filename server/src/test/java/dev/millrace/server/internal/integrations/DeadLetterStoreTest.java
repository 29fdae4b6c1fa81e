package dev.millrace.server.internal.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.destination.Target.Pass;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.store.DataDirectory;
import dev.millrace.server.internal.store.HeldDirectory;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeadLetterStoreTest {
    private static final Client CLIENT = new Client("pen", "me", "pen.example.com");

    private HeldDirectory directory;
    private ControlStore store;
    private DeadLetterStore letters;

    @BeforeEach
    void open(@TempDir Path parent) {
        directory = new DataDirectory(parent.resolve("data")).create().hold();
        store = ControlStore.open(directory);
        IntegrationSettings settings = IntegrationSettings.read(Fields.of(Json.MAPPER.readTree("{\"name\":\"n\"}")));
        new IntegrationStore(store)
                .save(
                        "id",
                        new Definition(settings, Definition.Home.API, null),
                        new IntegrationStore.Progress("", 0, 0));
        letters = reopened();
    }

    @AfterEach
    void close() {
        store.close();
        directory.close();
    }

    private DeadLetterStore reopened() {
        return new DeadLetterStore(store, "id", new DeadLetterStore.Usage(2, 1 << 20));
    }

    private void add(Entry entry) {
        letters.add(new DeadLetter(entry, DataRecord.WHOLE, Instant.EPOCH, "refused", "22P02"));
    }

    private static Event event(String id) {
        return new Event(id, 5, "node", CLIENT, Event.Type.CLIENT_CONNECTED, "session", "::1", "{\"keepAlive\":60}");
    }

    private static Message message(byte[] payload) {
        MessageProperties properties = new MessageProperties(
                true,
                60L,
                "text/plain",
                "answers",
                new byte[] {0, -1},
                List.of(new UserProperty("k", "1"), new UserProperty("k", "2")));
        return new Message(
                "m",
                1_700_000_000_123L,
                "node",
                CLIENT,
                "Küche/1",
                payload,
                2,
                true,
                properties,
                new Provenance("kafka", "0:7", Map.of("key", "v")));
    }

    @Test
    void anEntryComesBackWholeForItsRetry() {
        List<Entry> entries = List.of(message(new byte[] {0, -1, 'a'}), event("e"));
        entries.forEach(this::add);

        letters.due().addAll();

        assertThat(reopened().due().next(10).stream()
                        .map(due -> letters.get(due.key().sequence(), Integer.MAX_VALUE)
                                .orElseThrow())
                        .map(letter -> StoredEntry.fromJson(letter.entry(), letter.payload()))
                        .toList())
                .usingRecursiveComparison()
                .isEqualTo(entries);
    }

    @Test
    void aFullStorePausesForANewLetterButNotForOneThatFailsAgain() {
        add(event("a"));
        add(event("b"));
        letters = reopened();

        add(event("a"));
        assertThatThrownBy(() -> add(event("c")))
                .isInstanceOf(PausedException.class)
                .hasMessageContaining("full");

        long newest = letters.sequencesBelow(Long.MAX_VALUE, 1).get(0);
        letters.remove(newest, newest);
        add(event("c"));
        assertThat(letters.count()).isEqualTo(2);
    }

    private List<LetterKey> keys() {
        return letters.keptAfter(0, 10).stream().map(DeadLetterStore.Kept::key).toList();
    }

    @Test
    void twoMessagesUnderOneIdAreBothKept() {
        for (byte payload : new byte[] {1, 2, 1, 2}) {
            add(message(new byte[] {payload}));
        }

        assertThat(keys())
                .map(key -> letters.get(key.sequence(), 1).orElseThrow().payload()[0])
                .containsExactly((byte) 1, (byte) 2);
    }

    @Test
    void lettersThatHaveLandedLeaveRoomAndAreKeptWithinALimitOfTheirOwn() {
        for (int i = 1; i <= 3; i++) {
            add(event("e" + i));
            letters.landed(keys(), i == 3 ? Pass.REPLAY : Pass.RETRY, Instant.ofEpochMilli(i));
        }
        letters.passed();
        assertThat(reopened().count()).isZero();

        letters.forgetLanded(0);
        assertThat(letters.recordIds()).containsExactlyInAnyOrder("e2", "e3");

        letters.lost(keys());
        assertThat(letters.count()).isEqualTo(2);
        assertThat(letters.due().next(10)).map(DueLetters.Due::key).containsExactly(keys().get(0));

        letters.landed(keys().subList(0, 1), Pass.RETRY, Instant.ofEpochMilli(4));
        letters.forgetLanded(5);
        letters.passed();
        assertThat(letters.recordIds()).containsExactly("e3");
    }

    @Test
    void oneLargeLetterCanFillIt() {
        add(message(new byte[1 << 20]));

        assertThatThrownBy(() -> add(event("e"))).isInstanceOf(PausedException.class);
    }

    @Test
    void aRemovedLetterIsRememberedUntilThePipelineHasPassedIt() {
        add(event("a"));
        letters.remove(0, Long.MAX_VALUE);
        assertThat(reopened().recordIds()).containsExactly("a");

        letters.passed();

        assertThat(reopened().recordIds()).isEmpty();
    }
}
