package dev.millrace.server.internal.tokens;

import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.command.NodeOptions;
import dev.millrace.server.internal.command.TextTable;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.tokens.TokenAdministration.IssuedToken;
import dev.millrace.server.internal.tokens.TokenAdministration.TokenView;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "token", description = "Manage the tokens of people and programs, whether or not the node runs.")
public final class TokenCommand {
    @Spec
    private CommandSpec spec = CommandSpec.create();

    /** The secret alone goes to standard output, for a script to take. */
    @Command(name = "add", description = "Add a token, and print it once.")
    void add(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--role", paramLabel = "ROLE", required = true, description = "metrics, viewer or admin.")
                    String role,
            @Mixin NodeOptions node) {
        node.dataDirectory().create();
        IssuedToken issued = manage(node, tokens -> tokens.add(name, role));
        spec.commandLine()
                .getErr()
                .println("Added " + name + ", with the role " + issued.role() + ". Its token cannot be shown again.");
        spec.commandLine().getOut().println(issued.token());
    }

    @Command(name = "list", description = "Show each token's name and role.")
    void list(@Mixin NodeOptions node) {
        TextTable table = new TextTable(List.of("name", "role", "created"));
        for (TokenView token : manage(node, TokenAdministration::all)) {
            Instant created = token.createdAt();
            table.add(List.of(
                    token.name(),
                    token.role(),
                    created == null
                            ? "-"
                            : created.truncatedTo(ChronoUnit.SECONDS).toString()));
        }
        table.print(spec.commandLine().getOut());
    }

    @Command(name = "remove", description = "Remove a token, and end its sessions and connections.")
    void remove(@Parameters(paramLabel = "NAME") String name, @Mixin NodeOptions node) {
        String done = manage(node, tokens -> {
            tokens.remove(name);
            return "Removed " + name + ".";
        });
        spec.commandLine().getErr().println(done);
    }

    private static <T> T manage(NodeOptions node, Function<TokenAdministration, T> work) {
        return node.dataDirectory().use(running -> work.apply(new RemoteTokens(new NodeClient(running))), held -> {
            try (ControlStore store = ControlStore.open(held)) {
                // Nobody is let in here, so the node's own secret is not needed.
                return work.apply(new NamedTokens(store, TokenSecrets.generate(), InstantSource.system()));
            }
        });
    }

    private record RemoteTokens(NodeClient node) implements TokenAdministration {
        @Override
        public List<TokenView> all() {
            return node.list(TokenRoutes.TOKENS).stream()
                    .map(json -> Json.MAPPER.treeToValue(json, TokenView.class))
                    .toList();
        }

        @Override
        public IssuedToken add(String name, String role) {
            return Json.MAPPER.treeToValue(
                    node.send("POST", TokenRoutes.TOKENS, Map.of("name", name, "role", role)), IssuedToken.class);
        }

        @Override
        public void remove(String name) {
            node.send("DELETE", TokenRoutes.TOKENS + "/" + NodeClient.encode(name), null);
        }
    }
}
