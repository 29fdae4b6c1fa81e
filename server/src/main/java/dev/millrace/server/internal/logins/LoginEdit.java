package dev.millrace.server.internal.logins;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.access.PasswordHash;
import dev.millrace.broker.internal.access.Profile;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.InvalidFieldException;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A request to add or change a login. Null stands for what was left out. */
record LoginEdit(
        @Nullable String name,
        @Nullable String password,
        @Nullable String profile,
        @Nullable List<String> publish,
        @Nullable List<String> subscribe,
        @Nullable String revision) {

    static LoginEdit read(Fields fields) {
        LoginEdit edit = new LoginEdit(
                fields.verbatim("name"),
                fields.verbatim("password"),
                fields.verbatim("profile"),
                fields.has("publish") ? fields.texts("publish", List.of()) : null,
                fields.has("subscribe") ? fields.texts("subscribe", List.of()) : null,
                fields.verbatim("revision"));
        // So that a login can be sent back as it was received.
        fields.ignore("expanded");
        fields.ignore("created_at");
        fields.rejectUnknown();
        return edit;
    }

    /** Marks a complaint, which already names the field, so that a form can show it there. */
    static <T> T blaming(String field, Supplier<T> check) {
        try {
            return check.get();
        } catch (InvalidInputException e) {
            throw new InvalidFieldException(field, e.getMessage() + ".");
        }
    }

    boolean setsRules() {
        return profile != null || publish != null || subscribe != null;
    }

    boolean setsBothLists() {
        return publish != null && subscribe != null;
    }

    /** A list that is given replaces that list of the profile, or without a profile that of the present rules. */
    Rules rulesOver(Rules present) {
        Rules base = profile == null ? present : namedProfile(profile).rules();
        Rules publishing = blaming(
                "publish", () -> new Rules(Objects.requireNonNullElse(publish, base.publish()), base.subscribe()));
        return subscribe == null ? publishing : blaming("subscribe", () -> new Rules(publishing.publish(), subscribe));
    }

    /** The profile that the rules can still be called by, if any. */
    @Nullable
    String profileOf(Rules rules) {
        return profile != null && namedProfile(profile).rules().equals(rules) ? profile : null;
    }

    static Profile namedProfile(String name) {
        return blaming("profile", () -> Profile.named(name));
    }

    /** Slow. A password that was left out is refused like an empty one. */
    PasswordHash hashPassword() {
        byte[] bytes = Objects.requireNonNullElse(password, "").getBytes(UTF_8);
        return blaming("password", () -> PasswordHash.of(bytes));
    }

    @Override
    public String toString() {
        return "an edit of the login " + name;
    }
}
