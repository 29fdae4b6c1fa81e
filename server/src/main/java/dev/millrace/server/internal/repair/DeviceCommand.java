package dev.millrace.server.internal.repair;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Printable;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.command.NodeOptions;
import dev.millrace.server.internal.command.TextTable;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(name = "device", description = "List the running node's devices, and repair their readings.")
public final class DeviceCommand {
    private static final String DEVICES = "/api/devices";

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Command(name = "list", description = "Show each device's id, name and state.")
    void list(@Mixin NodeOptions node) {
        TextTable table = new TextTable(List.of("id", "name", "state", "entities", "last seen"));
        for (JsonNode device : RepairText.client(node).list(DEVICES)) {
            table.add(List.of(
                    device.path("id").asString(),
                    device.path("name").asString(),
                    device.path("state").asString(),
                    Integer.toString(device.path("entities").size()),
                    device.path("last_seen")
                            .stringValueOpt()
                            .map(time -> Instant.parse(time)
                                    .truncatedTo(ChronoUnit.SECONDS)
                                    .toString())
                            .orElse("-")));
        }
        table.print(spec.commandLine().getOut());
    }

    @Command(name = "rename", description = "Give a device a name that outlasts announcements, in its past rows too.")
    void rename(
            @Parameters(index = "0", paramLabel = "ID") String id,
            @Parameters(index = "1", paramLabel = "NAME") String name,
            @Mixin NodeOptions node) {
        JsonNode reply = RepairText.client(node).send("PUT", pathOf(id), Map.of("name", name));
        RepairText.requireFinished(reply);
        say("Renamed " + id + " to " + reply.path("name").asString() + ", also in " + readings(reply, "readings")
                + ".");
    }

    @Command(name = "recompute", description = "Make a device's readings again from messages, with its present config.")
    void recompute(
            @Parameters(paramLabel = "ID") String id,
            @Option(names = "--since", paramLabel = "TIME", description = "Such as 2026-01-31T00:00:00Z.") @Nullable
                    String since,
            @Mixin NodeOptions node) {
        JsonNode reply = RepairText.client(node)
                .send("POST", pathOf(id) + "/recompute", since == null ? Map.of() : Map.of("since", since));
        RepairText.requireFinished(reply);
        say("Replaced " + readings(reply, "replaced") + ", added "
                + reply.path("added").asLong() + " and removed "
                + reply.path("removed").asLong() + ". " + readings(reply, "unchanged") + " came out the same.");
        if (reply.path("without_message").asLong() > 0) {
            say("Kept " + readings(reply, "without_message") + " whose message is not in history, or cannot be read.");
        }
        if (reply.path("erased").asLong() > 0) {
            say("Left out " + readings(reply, "erased") + " that an erasure covers.");
        }
        if (reply.path("buckets_left").asLong() > 0) {
            say("Rollup buckets that have lost readings to keep stay as they were.");
        }
    }

    private static String pathOf(String id) {
        if (!id.contains(":")) {
            throw new InvalidInputException(
                    quote(id) + " is no device's id, such as tasmota:freezer. millrace device list shows them.");
        }
        return DEVICES + "/" + NodeClient.encode(id);
    }

    private static String readings(JsonNode reply, String field) {
        return RepairText.count(reply.path(field).asLong(), "reading");
    }

    private void say(String line) {
        spec.commandLine().getOut().println(Printable.escape(line));
    }
}
