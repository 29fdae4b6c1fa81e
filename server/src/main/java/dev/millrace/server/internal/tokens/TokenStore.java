package dev.millrace.server.internal.tokens;

import dev.millrace.core.internal.token.Role;
import dev.millrace.server.internal.store.ControlStore;
import java.util.List;
import java.util.function.Consumer;

/** The control store's tables of tokens and sessions. They hold no secret, only what recognises one. */
final class TokenStore {
    private final ControlStore store;
    private final ControlStore.Commands<TokenChange> commands;

    sealed interface TokenChange {}

    record AddToken(String name, Role role, String digest, String verifier, long createdMillis)
            implements TokenChange {}

    /** Its sessions go too. */
    record RemoveToken(String name) implements TokenChange {}

    record OpenSession(String key, String token, long openedMillis, long expiresMillis) implements TokenChange {}

    record EndSession(String key) implements TokenChange {}

    TokenStore(ControlStore store) {
        this.store = store;
        this.commands = store.define("tokens", TokenChange.class, TokenStore::carryOut, """
                CREATE TABLE tokens (
                    name TEXT PRIMARY KEY,
                    role TEXT NOT NULL,
                    digest TEXT NOT NULL,
                    verifier TEXT NOT NULL,
                    created_at INTEGER NOT NULL);
                CREATE TABLE console_sessions (
                    key TEXT PRIMARY KEY,
                    token TEXT NOT NULL,
                    opened_at INTEGER NOT NULL,
                    expires_at INTEGER NOT NULL)""");
    }

    List<AddToken> tokens() {
        return store.query(
                "SELECT name, role, digest, verifier, created_at FROM tokens",
                row -> new AddToken(
                        row.getString(1),
                        Role.valueOf(row.getString(2)),
                        row.getString(3),
                        row.getString(4),
                        row.getLong(5)));
    }

    List<OpenSession> sessions() {
        return store.query(
                "SELECT key, token, opened_at, expires_at FROM console_sessions",
                row -> new OpenSession(row.getString(1), row.getString(2), row.getLong(3), row.getLong(4)));
    }

    void apply(List<? extends TokenChange> changes) {
        commands.apply(changes);
    }

    void watch(Consumer<TokenChange> watcher) {
        commands.watch(watcher);
    }

    private static void carryOut(TokenChange change, ControlStore.Writer writer) {
        if (change instanceof AddToken token) {
            writer.update(
                    "INSERT INTO tokens VALUES (?, ?, ?, ?, ?)",
                    token.name(),
                    token.role().name(),
                    token.digest(),
                    token.verifier(),
                    token.createdMillis());
        } else if (change instanceof RemoveToken token) {
            writer.update("DELETE FROM tokens WHERE name = ?", token.name());
            writer.update("DELETE FROM console_sessions WHERE token = ?", token.name());
        } else if (change instanceof OpenSession session) {
            writer.update(
                    "INSERT INTO console_sessions VALUES (?, ?, ?, ?)",
                    session.key(),
                    session.token(),
                    session.openedMillis(),
                    session.expiresMillis());
        } else if (change instanceof EndSession session) {
            writer.update("DELETE FROM console_sessions WHERE key = ?", session.key());
        }
    }
}
