package dev.millrace.server.internal.logins;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.LoginNames;
import dev.millrace.broker.internal.access.PasswordHash;
import dev.millrace.broker.internal.access.RuleLists;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.broker.internal.access.TopicRules;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.InvalidFieldException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The text of Mosquitto's password file, and of its ACL file if it had one.
 *
 * @param profile for the users whom no ACL file names
 * @param site given when a whole broker is moved. A user that cannot be a login is then noted, and stops nothing
 */
public record MosquittoImport(
        String passwords,
        @Nullable String acl,
        @Nullable String profile,
        @Nullable Site site) {
    private static final String TITLE = "Password file";

    /**
     * What Mosquitto allows its users when it has no ACL file. With # alone, a monitor could not read $SYS, and a bridge
     * could not report its state.
     */
    private static final Rules OPEN = new Rules(List.of("#", "$SYS/broker/connection/+/state"), List.of("#", "$SYS/#"));

    /**
     * Who connects without a password.
     *
     * @param anonymous anonymous clients, who need a login to have rules
     * @param certificates users who may be in the ACL file alone
     */
    public record Site(boolean anonymous, boolean certificates) {}

    /**
     * What was added.
     *
     * @param imported the users
     * @param anonymousLogin added beside them
     * @param notes where the logins can do less than the users could, or more than the operator may think
     */
    public record Result(int imported, @Nullable String anonymousLogin, List<String> notes) {}

    record Reading(List<StoredLogin> logins, Result result) {}

    /** Throws {@link InvalidFieldException} if a line is faulty. */
    Reading read(String discoveryPrefix, Instant now, Predicate<String> isTaken) {
        MosquittoAcl aclFile = acl == null ? null : MosquittoAcl.parse(acl);
        List<String> notes = new ArrayList<>();
        Map<String, StoredLogin> logins = users(aclFile, discoveryPrefix, now, notes);
        if (aclFile != null && site != null && site.certificates()) {
            addCertificateHolders(aclFile, now, logins);
        }
        if (logins.isEmpty() && site == null) {
            throw new InvalidFieldException("passwords", "The password file has no users. Nothing was imported.");
        }
        notes.addAll(aclFile == null ? List.of() : aclFile.notes(logins.keySet()));
        List<StoredLogin> all = new ArrayList<>(logins.values());
        addGeneralNotes(all, notes);

        String anonymous = null;
        if (aclFile != null && (site == null ? aclFile.hasLinesForAnonymousClients() : site.anonymous())) {
            // A name that the files know may be in a certificate, which would then get these rules.
            anonymous = freeName(isTaken.or(logins::containsKey).or(aclFile.users()::contains));
            all.add(withoutPassword(anonymous, aclFile.rulesForAnonymousClients(), now));
            notes.add("The login " + quote(anonymous) + " was added too, with the rules for anonymous clients."
                    + (site == null ? " Name it in broker.anonymous_login." : ""));
        }
        return new Reading(all, new Result(logins.size(), anonymous, notes));
    }

    private Map<String, StoredLogin> users(
            @Nullable MosquittoAcl aclFile, String discoveryPrefix, Instant now, List<String> notes) {
        Rules usual = profile == null ? OPEN : LoginEdit.namedProfile(profile).rules();
        Map<String, StoredLogin> logins = new LinkedHashMap<>();
        Set<String> seen = new HashSet<>();
        FileLines.read("passwords", TITLE, passwords, (line, number) -> {
            int colon = line.indexOf(':');
            if (colon < 0) {
                throw new InvalidInputException("expected a name, a colon and a hash");
            }
            String name = line.substring(0, colon).strip();
            if (!seen.add(name)) {
                throw new InvalidInputException("an earlier line has the name " + quote(name) + " too");
            }
            PasswordHash hash;
            try {
                LoginNames.check(name);
                hash = PasswordHash.parse(line.substring(colon + 1).strip());
            } catch (InvalidInputException e) {
                if (site == null) {
                    throw e;
                }
                notes.add(FileLines.about(TITLE, number, "left out, because " + e.getMessage()));
                return;
            }
            boolean takesUsual =
                    aclFile == null || (profile != null && !aclFile.users().contains(name));
            TopicRules granted = takesUsual ? usual.expand(name, discoveryPrefix) : TopicRules.NONE;
            Rules rules =
                    aclFile == null ? new Rules(usual.own(), RuleLists.NONE, true) : aclFile.rulesFor(name, granted);
            logins.put(name, StoredLogin.create(name, hash, aclFile == null ? profile : null, rules, now));
        });
        return logins;
    }

    private static void addCertificateHolders(MosquittoAcl aclFile, Instant now, Map<String, StoredLogin> logins) {
        for (String user : aclFile.users()) {
            try {
                LoginNames.check(user);
                logins.computeIfAbsent(
                        user, name -> withoutPassword(name, aclFile.rulesFor(name, TopicRules.NONE), now));
            } catch (InvalidInputException e) {
                aclFile.leaveOut(user, String.valueOf(e.getMessage()));
            }
        }
    }

    /** Nobody is told the password that it does have. */
    private static StoredLogin withoutPassword(String name, Rules rules, Instant now) {
        return StoredLogin.create(name, PasswordHash.generate().hash(), null, rules, now);
    }

    private static String freeName(Predicate<String> isTaken) {
        String name = "anonymous";
        for (int number = 2; isTaken.test(name); number++) {
            name = "anonymous-" + number;
        }
        return name;
    }

    private void addGeneralNotes(List<StoredLogin> logins, List<String> notes) {
        if (acl == null && profile == null && !logins.isEmpty()) {
            notes.add(
                    "With no ACL file and no profile, these logins may use all of # and read $SYS, as they could in Mosquitto.");
        }
        List<StoredLogin> powerless =
                logins.stream().filter(login -> login.rules().grantsNothing()).toList();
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
