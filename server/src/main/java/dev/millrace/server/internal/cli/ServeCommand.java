package dev.millrace.server.internal.cli;

import dev.millrace.server.internal.command.NodeOptions;
import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "serve", description = "Run the broker, the integrations and the HTTP API until stopped.")
final class ServeCommand implements Runnable {
    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Mixin
    private NodeOptions options = new NodeOptions();

    @Override
    public void run() {
        HangUpSignal.handle(() -> LoggerFactory.getLogger(ServeCommand.class)
                .info("Ignored SIGHUP. Settings are read at the start, and certificates whenever their files change."));
        Settings settings = options.settings();
        UntilSignalled.run(signalled -> {
            try (Node node = Node.start(settings)) {
                spec.commandLine().getErr().println(Banner.of(settings, node, options.asArguments()));
                signalled.join();
                LoggerFactory.getLogger(ServeCommand.class).info("Stopping");
            }
        });
    }
}
