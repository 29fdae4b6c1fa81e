package dev.millrace.server.internal.repair;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.command.NodeOptions;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** What the commands that repair history have in common. */
final class RepairText {
    private RepairText() {}

    static NodeClient client(NodeOptions options) {
        return options.dataDirectory().use(NodeClient::new, held -> {
            throw new MillraceException("No node runs in " + held.path() + ". Start it with millrace serve first.");
        });
    }

    static String count(long number, String thing) {
        return String.format(Locale.ROOT, "%,d %s%s", number, thing, number == 1 ? "" : "s");
    }

    /** So that a script does not take for done what is only certain to be done. */
    static void requireFinished(JsonNode reply) {
        if (!reply.path("finished").asBoolean()) {
            throw new MillraceException("It is accepted, but not finished"
                    + reply.path("problem")
                            .stringValueOpt()
                            .map(problem -> ": " + problem)
                            .orElse("")
                    + ".\nThe node goes on with it by itself, also after a restart. GET " + RepairRoutes.PATH
                    + " tells when it is done.");
        }
    }
}
