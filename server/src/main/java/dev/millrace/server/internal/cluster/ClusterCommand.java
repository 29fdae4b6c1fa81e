package dev.millrace.server.internal.cluster;

import dev.millrace.cluster.internal.ClusterKey;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.command.NodeOptions;
import dev.millrace.server.internal.command.TextTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(name = "cluster", description = "Set up and look after a cluster, from any of its members.")
public final class ClusterCommand {
    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Command(name = "keygen", description = "Write the key by which members know each other.")
    void keygen(@Parameters(paramLabel = "FILE") Path file) {
        ClusterKey.generate(file);
        say("Wrote " + file + ". Copy it to each member as cluster.key_file, and let nobody else read it.");
    }

    @Command(name = "status", description = "Show the leader and each member's lag. Exits with 1 unless all is well.")
    int status(@Mixin NodeOptions node) {
        ClusterView view = Json.MAPPER.treeToValue(ask(node, "GET", ClusterRoutes.PATH, null), ClusterView.class);
        if (view.members().isEmpty()) {
            throw new MillraceException(ClusterRoutes.NO_CLUSTER);
        }
        TextTable table = new TextTable(List.of("member", "state", "lag in bytes", "problems"));
        for (ClusterView.MemberView member : view.members()) {
            table.add(List.of(
                    member.address(),
                    member.state(),
                    Objects.toString(member.lag(), "-"),
                    member.problems().isEmpty() ? "-" : String.join("; ", member.problems())));
        }
        table.print(spec.commandLine().getOut());
        spec.commandLine().getOut().flush();
        if (view.leader() == null) {
            say(
                    "There is no leader, so nothing is acknowledged. A majority of the members must run and reach each other.");
        }
        boolean well = view.leader() != null
                && view.members().stream()
                        .allMatch(member -> member.votes() && member.problems().isEmpty());
        return well ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    @Command(name = "replace", description = "Give a lost member's vote to the wiped or new machine that waits for it.")
    void replace(
            @Parameters(paramLabel = "MEMBER", description = "The lost member's host:port.") String member,
            @Mixin NodeOptions node) {
        ask(node, "POST", ClusterRoutes.REPLACE, Map.of("member", member));
        say("Replaced " + member + ".");
    }

    @Command(name = "step-down", description = "Have the leader hand over to another member.")
    void stepDown(@Mixin NodeOptions node) {
        say(ask(node, "POST", ClusterRoutes.STEP_DOWN, Map.of()).path("leader").asString() + " leads now.");
    }

    private void say(String text) {
        spec.commandLine().getErr().println(Printable.escape(text));
    }

    private static JsonNode ask(NodeOptions node, String method, String path, @Nullable Object body) {
        return node.dataDirectory().use(running -> new NodeClient(running).send(method, path, body), held -> {
            throw new MillraceException("No member runs in " + held.path() + ". Ask on a machine where one does.");
        });
    }
}
