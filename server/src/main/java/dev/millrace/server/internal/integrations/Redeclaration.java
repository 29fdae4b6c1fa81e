package dev.millrace.server.internal.integrations;

import dev.millrace.server.internal.integrations.Definition.Home;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What an integration was, and what the settings now make of it. */
record Redeclaration(Definition was, Definition now) {
    boolean isChange() {
        return was.home() != now.home()
                || was.isEnabled() != now.isEnabled()
                || !was.settings().toJson().equals(now.settings().toJson());
    }

    boolean isRemoval() {
        return was.home() == Home.FILE && now.home() == Home.REMOVED_FROM_FILE;
    }

    boolean isReturn() {
        return was.home() == Home.REMOVED_FROM_FILE && now.home() == Home.FILE;
    }

    /** Whether it goes on, but may no longer take an entry that it would have taken. */
    boolean mayNarrow() {
        return now.isEnabled() && !takesAll(now.settings(), was.settings());
    }

    /** Whether it goes on, and may take entries that another has been writing to its table. */
    boolean takesOverFrom(Redeclaration other) {
        return !other.was.name().equals(was.name())
                && now.isEnabled()
                && !takesAll(was.settings(), now.settings())
                && (other.isRemoval() || other.mayNarrow())
                && other.sharesATableWith(now);
    }

    private static boolean takesAll(IntegrationSettings after, IntegrationSettings before) {
        return after.readsTheLog()
                && after.topics().containsAll(before.topics())
                && before.exclude().containsAll(after.exclude())
                && after.events().containsAll(before.events())
                && addsNoCondition(before.toJson().path("where"), after.toJson().path("where"));
    }

    private static boolean addsNoCondition(JsonNode before, JsonNode after) {
        return !after.isString() || after.equals(before);
    }

    /** Whether a new integration takes its place, as after a split, and so must begin where this one ends. */
    boolean isSucceededBy(Definition added) {
        return isRemoval() && sharesATableWith(added);
    }

    /** Whether a new one may be this one under another name: it has the same two ends, or else the same messages. */
    boolean resembles(Definition added) {
        IntegrationSettings after = added.settings();
        JsonNode before = was.settings().toJsonWithoutSecrets();
        JsonNode json = after.toJsonWithoutSecrets();
        boolean sameMessages = after.start() == IntegrationSettings.Start.NOW
                && Stream.of("to", "topics", "events")
                        .allMatch(field -> json.path(field).equals(before.path(field)));
        return isRemoval()
                && added.home() == Home.FILE
                && json.path("from").equals(before.path("from"))
                && (sameMessages || placeOf(added).equals(placeOf(was)));
    }

    private boolean sharesATableWith(Definition other) {
        return was.isEnabled()
                && was.settings().readsTheLog()
                && other.settings().readsTheLog()
                && placeOf(other).equals(placeOf(was));
    }

    /** A password or a timeout may change in the same reload. */
    private static JsonNode placeOf(Definition definition) {
        return definition.settings().toJsonWithoutSecrets().retain("to", "table", "sql");
    }

    /** As a reload reports it. */
    String describe() {
        if (!was.name().equals(now.name())) {
            return "renamed from " + was.name();
        }
        return isRemoval() ? "removed" : isReturn() ? "added" : "changed";
    }
}
