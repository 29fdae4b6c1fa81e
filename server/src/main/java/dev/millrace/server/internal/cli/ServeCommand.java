package dev.millrace.server.internal.cli;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.server.internal.command.NodeOptions;
import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "serve", description = "Run the broker, the integrations and the HTTP API until stopped.")
final class ServeCommand implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Mixin
    private NodeOptions options = new NodeOptions();

    @Override
    public void run() {
        CompletableFuture<Node> started = new CompletableFuture<>();
        HangUpSignal.handle(() -> reload(started.join()));
        Supplier<Settings> source = options.source();
        Settings settings = source.get();
        UntilSignalled.run(signalled -> {
            try (Node node = Node.start(settings, source, signalled::isDone)) {
                started.complete(node);
                spec.commandLine().getErr().println(Banner.of(settings, node, options.asArguments()));
                signalled.join();
                LOG.info("Stopping");
            } catch (CancellationException e) {
                LOG.info("Stopping");
            }
        });
    }

    private static void reload(Node node) {
        LOG.info("SIGHUP asks for a reload");
        try {
            node.reload();
        } catch (MillraceException e) {
            LOG.debug("The reload has logged its own failure", e);
        }
    }
}
