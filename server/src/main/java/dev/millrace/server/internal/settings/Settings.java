package dev.millrace.server.internal.settings;

import dev.millrace.cluster.internal.ClusterSettings;
import dev.millrace.core.internal.Nearest;
import dev.millrace.core.internal.settings.FieldOrigin;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.databases.duckdb.internal.embedded.EmbeddedSettings;
import dev.millrace.log.internal.LogSettings;
import dev.millrace.log.internal.Volume;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * A node's settings, all checked. The environment beats the file.
 *
 * @param postgresPort null if it is off
 * @param cluster null for a single node
 * @param integrations still to be read, by the code that knows destinations and templates
 */
public record Settings(
        Path dataDirectory,
        String node,
        HttpSettings http,
        MqttSettings broker,
        LogSettings log,
        HistorySettings history,
        EmbeddedSettings embedded,
        @Nullable PostgresPortSettings postgresPort,
        @Nullable ClusterSettings cluster,
        List<Fields> integrations,
        SettingValues values) {
    /** A flag beats the environment by taking this variable's place. */
    public static final String DATA_DIRECTORY_VARIABLE = "MILLRACE_DATA_DIR";

    public static Settings load(@Nullable Path file, Map<String, String> environment) {
        Document document = Document.of(file, environment);
        Settings settings = read(document);
        warnOfMisspelled(environment.keySet(), document.origin().knownVariables());
        return settings;
    }

    /** Reads nothing else, so that a command works from a shell that lacks the node's secrets. */
    public static Path dataDirectory(@Nullable Path file, Map<String, String> environment) {
        return dataDirectory(Document.of(file, environment).fields());
    }

    /** Like {@link #dataDirectory}, it reads nothing else. */
    public static EmbeddedSettings embedded(@Nullable Path file, Map<String, String> environment) {
        Fields fields = Document.of(file, environment).fields();
        return embedded(fields.section("embedded"), dataDirectory(fields));
    }

    /** Reads only this and the node's name, so that it needs no destination's secrets. */
    public static MqttSettings broker(@Nullable Path file, Map<String, String> environment) {
        Fields fields = Document.of(file, environment).fields();
        return MqttSettings.read(fields.section("broker"), node(fields));
    }

    /** The environment variable of every setting. */
    static Set<String> variables() {
        Document document = Document.of(null, Map.of());
        read(document);
        return document.origin().knownVariables();
    }

    private static Settings read(Document document) {
        Fields fields = document.fields();
        String node = node(fields);
        Settings settings = new Settings(
                dataDirectory(fields),
                node,
                HttpSettings.read(fields.section("http")),
                MqttSettings.read(fields.section("broker"), node),
                log(fields.section("log")),
                HistorySettings.read(fields.section("history")),
                embedded(fields.section("embedded"), dataDirectory(fields)),
                PostgresPortSettings.read(fields.section("embedded")),
                ClusterSettings.read(fields.section("cluster")),
                fields.sections("integrations"),
                new SettingValues(document.isEmpty(), document.origin().values()));
        fields.rejectUnknown();
        return settings;
    }

    private static LogSettings log(Fields fields) {
        LogSettings defaults = LogSettings.DEFAULTS;
        Duration keep = fields.durationOr("keep", "forever", Duration.ZERO, Units.CENTURY);
        LogSettings settings = new LogSettings(
                fields.size("max_size", defaults.maxSize(), 16L << 10, 1L << 50),
                Objects.requireNonNullElse(keep, fields.text("keep", "").isBlank() ? defaults.keep() : Units.CENTURY),
                fields.choice("when_full", defaults.whenFull()));
        fields.rejectUnknown();
        return settings;
    }

    private static EmbeddedSettings embedded(Fields fields, Path dataDirectory) {
        EmbeddedSettings defaults = EmbeddedSettings.DEFAULTS;
        EmbeddedSettings settings = new EmbeddedSettings(
                fields.size("memory_limit", defaults.memoryLimit(), 64L << 20, 1L << 50),
                fields.integer("threads", defaults.threads(), 1, 1024),
                fields.size("min_free_disk", Volume.of(dataDirectory).margin(), 0, 1L << 50));
        // Its keys are in this section too.
        PostgresPortSettings.read(fields);
        fields.rejectUnknown();
        return settings;
    }

    private static Path dataDirectory(Fields fields) {
        return fields.path("data_dir").orElse(Path.of("data")).toAbsolutePath().normalize();
    }

    private static String node(Fields fields) {
        return fields.parsed("node", name -> name).orElseGet(Settings::hostName);
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return "localhost";
        }
    }

    /** Not an error: Kubernetes, for one, sets variables of its own that start with a service's name. */
    private static void warnOfMisspelled(Set<String> variables, Set<String> known) {
        for (String variable : variables) {
            if (variable.startsWith(FieldOrigin.VARIABLE_PREFIX) && !known.contains(variable)) {
                Nearest.among(variable, known)
                        .filter(nearest -> Nearest.distance(variable, nearest) <= variable.length() / 5)
                        .ifPresent(nearest -> LoggerFactory.getLogger(Settings.class)
                                .warn("{} is not a setting. Did you mean {}?", variable, nearest));
            }
        }
    }

    private record Document(Fields fields, FieldOrigin origin, boolean isEmpty) {
        static Document of(@Nullable Path file, Map<String, String> environment) {
            YamlFile yaml = file == null ? null : new YamlFile(file);
            FieldOrigin origin = new FieldOrigin(file, yaml == null ? Map.of() : yaml.lines(), environment);
            JsonNode root = yaml == null ? JsonNodeFactory.instance.objectNode() : yaml.root();
            return new Document(new Fields(root, "", origin), origin, root.isEmpty());
        }
    }
}
