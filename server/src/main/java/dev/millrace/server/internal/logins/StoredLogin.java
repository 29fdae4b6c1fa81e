package dev.millrace.server.internal.logins;

import dev.millrace.broker.internal.access.PasswordHash;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.server.internal.Revisions;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A login as the control store has it.
 *
 * @param credential counts its passwords
 * @param profile null unless the rules grant exactly what that profile gave
 */
record StoredLogin(
        String id,
        String name,
        PasswordHash hash,
        long credential,
        @Nullable String profile,
        Rules rules,
        Instant createdAt) {

    static StoredLogin create(String name, PasswordHash hash, @Nullable String profile, Rules rules, Instant now) {
        return new StoredLogin(
                UUID.randomUUID().toString(), name, hash, 1, profile, rules, Instant.ofEpochMilli(now.toEpochMilli()));
    }

    String revision() {
        return Revisions.of(id, credential, profile, rules);
    }

    StoredLogin withNewPassword(PasswordHash newHash) {
        return new StoredLogin(id, name, newHash, credential + 1, profile, rules, createdAt);
    }

    /** The same password under another hash, which disconnects nobody. */
    StoredLogin rehashed(PasswordHash newHash) {
        return new StoredLogin(id, name, newHash, credential, profile, rules, createdAt);
    }

    StoredLogin withRules(@Nullable String newProfile, Rules newRules) {
        return new StoredLogin(id, name, hash, credential, newProfile, newRules, createdAt);
    }
}
