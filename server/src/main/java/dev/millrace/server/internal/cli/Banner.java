package dev.millrace.server.internal.cli;

import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.Version;
import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.server.internal.store.HeldDirectory;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a node says once it is ready: where it listens, and what to try first. */
final class Banner {
    private Banner() {}

    /** The flags are those that another command needs to find the same node. */
    @SuppressWarnings("SystemConsoleNull") // jvm.options makes it null without a terminal on every JDK.
    static String of(Settings settings, Node node, List<String> flags) {
        StringBuilder text = new StringBuilder("Millrace " + Version.CURRENT + " is ready.\n");
        node.listeners().forEach((scheme, address) -> row(text, "MQTT", scheme + "://" + Units.show(address)));
        row(text, "HTTP", node.running().url());
        node.postgresAddress()
                .ifPresent(address -> row(text, "SQL", "postgres://" + Units.show(address) + "/millrace"));
        row(
                text,
                "Token",
                settings.http().token() == null
                        ? "in " + settings.dataDirectory().resolve(HeldDirectory.TOKEN_FILE)
                        : "set by http.token");
        // Only for a person: what is redirected ends up in logs, which others read.
        if (System.console() != null) {
            row(text, "Open", node.signInLink());
        }
        Optional.ofNullable(settings.cluster())
                .ifPresent(cluster ->
                        row(text, "Member", cluster.address() + ", which serves while the cluster has a leader"));
        row(text, "Data", settings.dataDirectory().toString());
        if (node.listeners().isEmpty()) {
            return text.toString();
        }
        if (node.admitsNobody()) {
            text.append("\nNo client can connect yet. To let one in, start with a user, or with anonymous access:\n")
                    .append("  MILLRACE_BROKER_USERS=me:secret ")
                    .append(line("serve", flags))
                    .append('\n')
                    .append("  MILLRACE_BROKER_ALLOW_ANONYMOUS=true ")
                    .append(line("serve", flags))
                    .append('\n');
        } else if (settings.broker().access().isOpen()) {
            text.append("\nAnonymous access is on: whoever reaches a listener may publish and read everything.\n");
        }
        text.append("\nTry it:\n");
        InetSocketAddress plain = node.listeners().get("mqtt");
        if (plain != null) {
            text.append("  mosquitto_pub -h ")
                    .append(Node.reachable(plain).getHostString())
                    .append(" -p ")
                    .append(plain.getPort())
                    .append(settings.broker().access().isOpen() ? "" : " -u USER -P PASSWORD")
                    .append(" -q 1 -t kitchen/temperature -m 21.5\n");
        }
        if (settings.history().enabled()) {
            String query = "\"SELECT time, topic, value FROM messages ORDER BY time DESC LIMIT 10\"";
            boolean embedded = settings.history().isEmbedded();
            text.append("  ")
                    .append(embedded ? line("sql", flags) + " " : "in the database of history.to: ")
                    .append(query)
                    .append('\n');
        }
        return text.toString();
    }

    private static void row(StringBuilder text, String label, String value) {
        text.append("  ")
                .append(label)
                .append(" ".repeat(7 - label.length()))
                .append(value)
                .append('\n');
    }

    /** A command as the user would type it, quoted for a shell. */
    static String line(String subcommand, List<String> flags) {
        String command = System.getProperty("millrace.command", "millrace");
        return Stream.concat(Stream.of(command, subcommand), flags.stream())
                .map(word -> word.matches("[\\w./:=@+-]+") ? word : "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
    }
}
