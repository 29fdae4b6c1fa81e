package dev.millrace.server.internal.reload;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.command.NodeOptions;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(name = "reload", description = "Have the running node apply its settings file, and keep its clients.")
public final class ReloadCommand implements Runnable {
    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Mixin
    private NodeOptions options = new NodeOptions();

    @Override
    public void run() {
        JsonNode reply = options.dataDirectory()
                .use(running -> new NodeClient(running).send("POST", ReloadRoutes.PATH, Map.of()), held -> {
                    throw new MillraceException(
                            "No node runs in " + held.path() + ". It reads its settings when it starts.");
                });
        Json.MAPPER.treeToValue(reply, ReloadOutcome.class).lines().stream()
                .map(Printable::escape)
                .forEach(spec.commandLine().getOut()::println);
    }
}
