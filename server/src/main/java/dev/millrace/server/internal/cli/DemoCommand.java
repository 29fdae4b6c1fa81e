package dev.millrace.server.internal.cli;

import dev.millrace.broker.internal.listener.ListenerSettings;
import dev.millrace.core.internal.FileTrees;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.demo.AlertReceiver;
import dev.millrace.server.internal.demo.Fleet;
import dev.millrace.server.internal.logging.LineLogging;
import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.PostgresPortSettings;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.server.internal.store.RunningNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "demo", description = "Run a temporary node on loopback with simulated devices, until stopped.")
final class DemoCommand implements Runnable {
    private static final String QUERY = "SELECT device, entity, arg_max(value, time) AS value, unit FROM readings"
            + " WHERE value IS NOT NULL GROUP BY ALL ORDER BY ALL";
    private static final List<String> ADDRESSES =
            List.of("MILLRACE_HTTP_LISTEN_ADDR", "MILLRACE_BROKER_LISTEN_ADDR", "MILLRACE_EMBEDDED_LISTEN_ADDR");
    private static final String TOKEN = "MILLRACE_HTTP_TOKEN";

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Option(names = "--cluster", description = "Run three members, and show what happens when one is killed.")
    private boolean cluster;

    @Override
    public void run() {
        UntilSignalled.run(signalled -> {
            try {
                Path directory = Files.createTempDirectory("millrace-demo-");
                try {
                    if (cluster) {
                        ClusterDemo.run(directory, spec.commandLine().getOut(), () -> endsWithinASecond(signalled));
                    } else {
                        simulate(settings(directory), signalled);
                    }
                } finally {
                    FileTrees.delete(directory);
                }
            } catch (IOException e) {
                throw new MillraceException("The demo's temporary directory failed: " + Failures.reason(e), e);
            }
        });
    }

    /** No other setting is taken over, or simulated rows could end up in a real node's database. */
    private static Settings settings(Path directory) {
        Map<String, String> environment = new HashMap<>();
        environment.put(Settings.DATA_DIRECTORY_VARIABLE, directory.toString());
        environment.put("MILLRACE_NODE", "demo");
        ADDRESSES.forEach(name -> environment.put(name, System.getenv().getOrDefault(name, "127.0.0.1:0")));
        environment.computeIfAbsent(TOKEN, System::getenv);
        Settings settings = Settings.load(null, environment);
        ListenerSettings mqtt = settings.broker().listeners().get("mqtt");
        PostgresPortSettings postgres = settings.postgresPort();
        if (mqtt == null
                || postgres == null
                || !postgres.address().getAddress().isLoopbackAddress()
                || !mqtt.address().getAddress().isLoopbackAddress()
                || !settings.http().address().getAddress().isLoopbackAddress()) {
            throw new InvalidInputException("The demo listens only on loopback. Unset " + String.join(", ", ADDRESSES)
                    + ", or set them to addresses such as 127.0.0.1:8080.");
        }
        return settings;
    }

    private void simulate(Settings settings, CompletableFuture<Void> signalled) {
        // The logins and integrations that the demo makes for itself are no news, and would bury its banner.
        LineLogging.hush(true);
        try (AlertReceiver alerts = new AlertReceiver();
                Node node = Node.start(settings);
                Fleet fleet = Fleet.connect(
                        new NodeClient(node.running()),
                        List.of(Objects.requireNonNull(node.listeners().get("mqtt"))))) {
            Fleet.integrate(new NodeClient(node.running()), alerts);
            fleet.report();
            introduce(
                    settings,
                    node.running(),
                    node.signInLink(),
                    node.postgresAddress().orElseThrow());
            LineLogging.hush(false);
            PrintWriter out = spec.commandLine().getOut();
            while (!endsWithinASecond(signalled)) {
                fleet.report();
                alerts.take().forEach(alert -> out.println("Alert: " + alert));
                out.flush();
            }
        }
    }

    private static boolean endsWithinASecond(CompletableFuture<Void> signalled) {
        return signalled
                .thenApply(signal -> true)
                .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                .join();
    }

    private void introduce(Settings settings, RunningNode node, String link, InetSocketAddress postgres) {
        PrintWriter out = spec.commandLine().getOut();
        out.printf(
                """
                The Millrace demo is ready. Its Shelly, Tasmota, ESPHome, Zigbee2MQTT and Sparkplug devices are
                simulated, and so is every value.
                  HTTP   %1$s
                  Token  %2$s
                  MQTT   mqtt://%3$s
                  Data   %4$s

                Open the console. This link signs you in once:
                  %7$s

                In another terminal, see the latest readings:
                  %5$s "%6$s"

                Or connect with psql, Grafana or any driver for PostgreSQL:
                  PGPASSWORD=%2$s psql postgres://admin@%8$s/millrace

                Or see the devices:
                  curl -H "Authorization: Bearer %2$s" %1$s/api/devices

                A gateway sends a kiln's tags in batches. The integration kiln-tags makes a row of each in the
                table tags, and kiln-alert calls a webhook inside this demo, whose alerts appear below.

                Ctrl-C stops the demo and deletes its data.
                """,
                node.url(),
                System.getenv(TOKEN) == null ? node.token() : "$" + TOKEN,
                node.listeners().get("mqtt"),
                settings.dataDirectory(),
                Banner.line("sql", List.of("--data", settings.dataDirectory().toString())),
                QUERY,
                link,
                Units.show(postgres));
        out.flush();
    }
}
