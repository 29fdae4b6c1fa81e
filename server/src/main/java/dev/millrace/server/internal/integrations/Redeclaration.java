package dev.millrace.server.internal.integrations;

import dev.millrace.integrations.internal.Integration;
import dev.millrace.server.internal.integrations.Definition.Home;
import tools.jackson.databind.JsonNode;

/** An integration of a running node, with what it was and what the reloaded settings make of it. */
record Redeclaration(Integration<PlannedDefinition> integration, Definition was, Definition now) {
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

    /** Whether a new integration takes its place, as after a change of name, and so must begin where this one ends. */
    boolean isSucceededBy(Definition added) {
        return isRemoval() && sharesATableWith(added);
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
        return isRemoval() ? "removed" : isReturn() ? "added" : "changed";
    }
}
