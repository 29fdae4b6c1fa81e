package dev.millrace.server.internal.tokens;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.ScramVerifier;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.store.DataDirectory;
import dev.millrace.server.internal.store.HeldDirectory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsoleSessionsTest {
    private Instant now = Instant.EPOCH;
    private HeldDirectory directory;
    private ControlStore store;
    private NamedTokens tokens;
    private ConsoleSessions sessions;

    @BeforeEach
    void open(@TempDir Path data) {
        directory = new DataDirectory(data).create().hold();
        store = ControlStore.open(directory);
        restart();
    }

    @AfterEach
    void close() {
        store.close();
        directory.close();
    }

    private void restart() {
        tokens = new NamedTokens(store, "the-secret", () -> now);
        sessions = new ConsoleSessions(tokens, () -> now);
    }

    private String signIn(AccessToken token) {
        now = now.plusMillis(1);
        return sessions.open(token, Duration.ofHours(1)).orElseThrow().token();
    }

    @Test
    void aSessionOutlivesARestartUntilItsTimeIsUp() {
        String session = signIn(tokens.own());
        restart();
        now = now.plus(Duration.ofMinutes(59));
        assertThat(sessions.callerOf(session)).isPresent();

        now = now.plus(Duration.ofMinutes(1));

        assertThat(sessions.callerOf(session)).isEmpty();
        signIn(tokens.own());
        assertThat(tokens.store().sessions()).hasSize(1);
    }

    @Test
    void pastTheLimitOnlyThatTokensOldestSessionEnds() {
        String ofAdmin = signIn(tokens.own());
        tokens.add("ann.lee", "viewer");
        List<String> own = Stream.generate(() -> signIn(tokens.find("ann.lee").orElseThrow()))
                .limit(ConsoleSessions.MAX_FOR_A_TOKEN + 1)
                .toList();
        restart();

        assertThat(own)
                .filteredOn(session -> sessions.callerOf(session).isEmpty())
                .containsExactly(own.get(0));
        assertThat(sessions.callerOf(ofAdmin)).isPresent();
    }

    @Test
    void aStoreThatFailsKeepsNobodyOut() {
        store.close();

        assertThat(sessions.callerOf(signIn(tokens.own()))).isPresent();
    }

    @Test
    void eachTokenHasTheVerifierOfItsSecret() {
        String secret = tokens.add("grafana", "viewer").token();
        restart();

        assertVerifies("grafana", secret);
        assertVerifies("admin", "the-secret");
    }

    private void assertVerifies(String name, String secret) {
        ScramVerifier verifier = tokens.find(name).orElseThrow().verifier();
        assertThat(verifier)
                .isEqualTo(ScramVerifier.of(secret, Base64.getDecoder().decode(verifier.salt())));
    }
}
