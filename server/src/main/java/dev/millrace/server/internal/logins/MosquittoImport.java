package dev.millrace.server.internal.logins;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.LoginNames;
import dev.millrace.broker.internal.access.PasswordHash;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.broker.internal.access.TopicRules;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.InvalidFieldException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The text of Mosquitto's password file, and of its ACL file if it had one.
 *
 * @param profile for the users whom no ACL file names
 */
record MosquittoImport(
        String passwords, @Nullable String acl, @Nullable String profile) {
    static final int MAX_FILE_BYTES = 16 << 20;

    /**
     * What Mosquitto allows its users when it has no ACL file. With # alone, a monitor could not read $SYS, and a bridge
     * would be refused for the will by which it reports its state.
     */
    private static final Rules OPEN = new Rules(List.of("#", "$SYS/broker/connection/+/state"), List.of("#", "$SYS/#"));

    /** The notes say where the logins can do less than the users could, or more than the operator may think. */
    record Result(int imported, List<String> notes) {}

    record Reading(List<StoredLogin> logins, List<String> notes) {}

    /** Throws {@link InvalidFieldException} if any line is faulty. */
    Reading read(String discoveryPrefix, Instant now) {
        Rules fallback =
                profile == null ? OPEN : LoginEdit.namedProfile(profile).rules();
        MosquittoAcl aclFile = acl == null ? null : MosquittoAcl.parse(acl);
        Map<String, StoredLogin> logins = new LinkedHashMap<>();
        FileLines.read("passwords", "Password file", passwords, (line, number) -> {
            int colon = line.indexOf(':');
            if (colon < 0) {
                throw new InvalidInputException("expected a name, a colon and a hash");
            }
            String name = line.substring(0, colon).strip();
            LoginNames.check(name);
            PasswordHash hash = PasswordHash.parse(line.substring(colon + 1).strip());
            boolean takesProfile = aclFile == null || (profile != null && !aclFile.names(name));
            TopicRules granted = takesProfile ? fallback.expand(name, discoveryPrefix) : TopicRules.NONE;
            Rules rules = aclFile == null ? fallback : aclFile.rulesFor(name, granted);
            StoredLogin login = StoredLogin.create(name, hash, aclFile == null ? profile : null, rules, now);
            if (logins.putIfAbsent(name, login) != null) {
                throw new InvalidInputException("an earlier line has the name " + quote(name) + " too");
            }
        });
        if (logins.isEmpty()) {
            throw new InvalidFieldException("passwords", "The password file has no users. Nothing was imported.");
        }
        List<StoredLogin> read = List.copyOf(logins.values());
        List<String> notes = new ArrayList<>(aclFile == null ? List.of() : aclFile.notes(logins.keySet()));
        addGeneralNotes(read, notes);
        return new Reading(read, notes);
    }

    private void addGeneralNotes(List<StoredLogin> logins, List<String> notes) {
        if (acl == null && profile == null) {
            notes.add(
                    "With no ACL file and no profile, these logins may use all of # and read $SYS, as they could in Mosquitto.");
        }
        List<StoredLogin> powerless = logins.stream()
                .filter(login -> login.rules().equals(Rules.NONE))
                .toList();
        if (!powerless.isEmpty()) {
            String others = powerless.size() == 1 ? "" : " and " + (powerless.size() - 1) + " more";
            notes.add(quote(powerless.get(0).name()) + others + " can connect, but may use no topic.");
        }
    }

    @Override
    public String toString() {
        return "Mosquitto's files";
    }
}
