package dev.millrace.server.internal.command;

import dev.millrace.databases.duckdb.internal.embedded.EmbeddedSettings;
import dev.millrace.server.internal.settings.MqttSettings;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.server.internal.store.DataDirectory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say which node a command is about. */
public final class NodeOptions {
    private static final Path DEFAULT_FILE = Path.of("millrace.yaml");

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "The settings. Default: ./millrace.yaml, if it exists.")
    private @Nullable Path config;

    @Option(names = "--data", paramLabel = "DIR", description = "The data directory. Default: data_dir, else ./data.")
    private @Nullable Path data;

    public Settings settings() {
        return Settings.load(file(), environment());
    }

    /** Reads the settings anew each time. A file that is there now must stay: its loss is no wish for the defaults. */
    public Supplier<Settings> source() {
        Path first = file();
        return () -> Settings.load(first == null ? file() : first, environment());
    }

    public DataDirectory dataDirectory() {
        return new DataDirectory(Settings.dataDirectory(file(), environment()));
    }

    public MqttSettings broker() {
        return Settings.broker(file(), environment());
    }

    public EmbeddedSettings embedded() {
        return Settings.embedded(file(), environment());
    }

    /** The same flags, as words for another command. */
    public List<String> asArguments() {
        List<String> words = new ArrayList<>();
        if (config != null) {
            words.addAll(List.of("--config", config.toString()));
        }
        // The other command may run in a shell that lacks the variable.
        String directory = environment().get(Settings.DATA_DIRECTORY_VARIABLE);
        if (directory != null) {
            words.addAll(List.of("--data", directory));
        }
        return words;
    }

    private @Nullable Path file() {
        return config == null && Files.exists(DEFAULT_FILE) ? DEFAULT_FILE : config;
    }

    private Map<String, String> environment() {
        Map<String, String> environment = new HashMap<>(System.getenv());
        if (data != null) {
            environment.put(Settings.DATA_DIRECTORY_VARIABLE, data.toString());
        }
        return environment;
    }
}
