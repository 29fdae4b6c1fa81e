package dev.millrace.server.internal.logins;

import dev.millrace.broker.internal.access.PasswordHash;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.store.ControlStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The control store's table of logins. */
final class LoginStore {
    private final ControlStore store;
    private final ControlStore.Commands<Command> commands;

    sealed interface Command {}

    /** Adds the login, or replaces the one of that name. The rules are JSON. */
    record SaveLogin(
            String name,
            String id,
            String hash,
            long credential,
            @Nullable String profile,
            String rules,
            long createdMillis)
            implements Command {}

    record DeleteLogin(String name) implements Command {}

    LoginStore(ControlStore store) {
        this.store = store;
        this.commands = store.define(
                "logins", Command.class, LoginStore::apply, """
                CREATE TABLE logins (
                    name TEXT PRIMARY KEY,
                    id TEXT NOT NULL,
                    hash TEXT NOT NULL,
                    credential INTEGER NOT NULL,
                    profile TEXT,
                    rules TEXT NOT NULL,
                    created_at INTEGER NOT NULL)""", "CREATE TABLE removed_logins (name TEXT PRIMARY KEY)");
    }

    /** In the order of their names. Every name comes after the empty one. */
    List<StoredLogin> after(String name, int limit) {
        return store.query("SELECT * FROM logins WHERE name > ? ORDER BY name LIMIT ?", LoginStore::read, name, limit);
    }

    Optional<StoredLogin> find(String name) {
        return store.first("SELECT * FROM logins WHERE name = ?", LoginStore::read, name);
    }

    /** The names whose logins were removed, and that have had none since. */
    List<String> removed() {
        return store.query("SELECT name FROM removed_logins", row -> row.getString(1));
    }

    int count() {
        return store.first("SELECT count(*) FROM logins", row -> row.getInt(1)).orElseThrow();
    }

    /** Adds or replaces all of them, or none. */
    void save(List<StoredLogin> logins) {
        commands.apply(logins.stream()
                .map(login -> new SaveLogin(
                        login.name(),
                        login.id(),
                        login.hash().encoded(),
                        login.credential(),
                        login.profile(),
                        Json.MAPPER.writeValueAsString(login.rules()),
                        login.createdAt().toEpochMilli()))
                .toList());
    }

    void delete(String name) {
        commands.apply(List.of(new DeleteLogin(name)));
    }

    private static void apply(Command command, ControlStore.Writer writer) {
        if (command instanceof SaveLogin login) {
            writer.update(
                    "INSERT OR REPLACE INTO logins VALUES (?, ?, ?, ?, ?, ?, ?)",
                    login.name(),
                    login.id(),
                    login.hash(),
                    login.credential(),
                    login.profile(),
                    login.rules(),
                    login.createdMillis());
            writer.update("DELETE FROM removed_logins WHERE name = ?", login.name());
        } else {
            writer.update("DELETE FROM logins WHERE name = ?", ((DeleteLogin) command).name());
            writer.update("INSERT OR IGNORE INTO removed_logins VALUES (?)", ((DeleteLogin) command).name());
        }
    }

    /** Release 0.1.0 stored two lists, in which %c and %% stood for themselves, as they must go on doing. */
    private static Rules rules(JsonNode json) {
        if (!json.has("publish")) {
            return Json.MAPPER.treeToValue(json, Rules.class);
        }
        Function<JsonNode, List<String>> escaped = list -> list.valueStream()
                .map(rule -> rule.asString().replaceAll("%(?=[c%])", "%%"))
                .toList();
        return new Rules(escaped.apply(json.get("publish")), escaped.apply(json.get("subscribe")));
    }

    private static StoredLogin read(ResultSet row) throws SQLException {
        return new StoredLogin(
                row.getString("id"),
                row.getString("name"),
                PasswordHash.stored(row.getString("hash")),
                row.getLong("credential"),
                row.getString("profile"),
                rules(Json.MAPPER.readTree(row.getString("rules"))),
                Instant.ofEpochMilli(row.getLong("created_at")));
    }
}
