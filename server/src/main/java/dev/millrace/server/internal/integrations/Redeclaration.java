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
        IntegrationSettings before = was.settings();
        IntegrationSettings after = now.settings();
        boolean takesAll = after.readsTheLog()
                && after.topics().containsAll(before.topics())
                && before.exclude().containsAll(after.exclude())
                && after.events().containsAll(before.events())
                && addsNoCondition(before.toJson().path("where"), after.toJson().path("where"));
        return now.isEnabled() && !takesAll;
    }

    private static boolean addsNoCondition(JsonNode before, JsonNode after) {
        return !after.isString() || after.equals(before);
    }

    /** Whether a new integration takes its place, as after a change of name, and so must begin where this one ends. */
    boolean isSucceededBy(Definition added) {
        IntegrationSettings before = was.settings();
        IntegrationSettings after = added.settings();
        return isRemoval()
                && was.isEnabled()
                && before.readsTheLog()
                && after.readsTheLog()
                && after.destination().equals(before.destination());
    }

    /** As a reload reports it. */
    String describe() {
        return isRemoval() ? "removed" : isReturn() ? "added" : "changed";
    }
}
