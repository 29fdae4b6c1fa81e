package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.server.internal.logins.ImportFuzz;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What is fuzzed. Each takes any bytes, and throws only if it has found a fault. Its corpus has its name. */
public enum FuzzTarget {
    MQTT,
    PGWIRE,
    LOG,
    TEMPLATE,
    JINJA,
    INFLUX,
    URI,
    IMPORT;

    private static FuzzTarget chosen = MQTT;

    void accept(byte[] input) {
        switch (this) {
            case MQTT -> MqttFuzz.accept(input);
            case PGWIRE -> PgwireFuzz.accept(input);
            case LOG -> LogFuzz.accept(input);
            case TEMPLATE -> TemplateFuzz.accept(new String(input, UTF_8));
            case JINJA -> JinjaFuzz.accept(half(input, 0), half(input, 1));
            case INFLUX -> LineProtocolFuzz.accept(input);
            case URI -> UriFuzz.accept(new String(input, UTF_8));
            case IMPORT -> ImportFuzz.accept(half(input, 0), half(input, 1));
        }
    }

    /** Two texts are parted by a line of three hyphens. */
    private static String half(byte[] input, int which) {
        String[] halves = new String(input, UTF_8).split("\n---\n", 2);
        return which < halves.length ? halves[which] : "";
    }

    List<byte[]> corpus() throws IOException {
        List<byte[]> inputs = new ArrayList<>();
        try (Stream<Path> files = Files.list(Path.of("corpus", name().toLowerCase(Locale.ROOT)))) {
            for (Path file : files.toList()) {
                inputs.add(Files.readAllBytes(file));
            }
        }
        return inputs;
    }

    public static void fuzzerInitialize(String[] arguments) throws IOException {
        chosen = valueOf(arguments[0].toUpperCase(Locale.ROOT));
        // The log reports each injury. Jazzer keeps the real stream for its findings.
        System.setErr(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
        // Loading and instrumenting the classes would else count against the first input's time limit.
        chosen.corpus().forEach(chosen::accept);
    }

    public static void fuzzerTestOneInput(byte[] input) {
        chosen.accept(input);
    }
}
