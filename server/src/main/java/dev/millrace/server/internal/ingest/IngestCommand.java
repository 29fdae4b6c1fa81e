package dev.millrace.server.internal.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.connector.Connectors;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.Destination;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.DrainDetails;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.InvalidSettingException;
import dev.millrace.core.internal.destination.Setting;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.RecordDecoder;
import dev.millrace.server.internal.command.Progress;
import dev.millrace.shape.internal.RecordDecoders;
import dev.millrace.shape.internal.series.ListeningTime;
import dev.millrace.shape.internal.series.SeriesFlow;
import dev.millrace.shape.internal.series.SeriesHome;
import dev.millrace.shape.internal.series.SeriesSteps;
import dev.millrace.shape.internal.series.SeriesStore;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "ingest",
        description = "Drain another broker into a table, then stop.",
        sortOptions = false,
        footer = {
            "",
            "The source URI also takes max_messages (100000), idle_timeout_ms (2000), batch_size (500) and format"
                    + " (json or text)."
        })
public final class IngestCommand implements Runnable {
    /** A drain has no node, and nothing that it stores names one. */
    private static final String NODE = "ingest";

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Option(
            names = "--source-uri",
            paramLabel = "URI",
            description = "The broker, such as kafka://localhost:9092?group_id=g. Default: $SOURCE_URI.")
    private @Nullable String sourceUri;

    @Option(names = "--source-table", paramLabel = "NAME", description = "The topic, subject, queue or queue URL.")
    private @Nullable String sourceTable;

    @Option(
            names = "--dest-uri",
            paramLabel = "URI",
            description =
                    "A database, such as duckdb:///my.duckdb, or any other destination. Default: $DESTINATION_URI.")
    private @Nullable String destinationUri;

    @Option(
            names = "--dest-table",
            paramLabel = "[SCHEMA.]TABLE",
            description = "Created as needed. Default: the source table's name.")
    private @Nullable String destinationTable;

    @Option(
            names = "--latest",
            paramLabel = "[SCHEMA.]TABLE",
            description = "A further table, with the newest record of each key.")
    private @Nullable String latest;

    @Option(
            names = "--rejects-file",
            paramLabel = "FILE",
            description = "Add what is refused to this file and go on, if the destination is not a database.")
    private @Nullable Path rejectsPath;

    @Option(names = "--yield-limit", paramLabel = "N", description = "Stop after N messages.")
    private long yieldLimit = Long.MAX_VALUE;

    @Option(names = "--dry-run", description = "Try both ends, but read and write nothing.")
    private boolean dryRun;

    @Mixin
    private ShapingOptions shaping = new ShapingOptions();

    @Mixin
    private OmniloadOptions omniload = new OmniloadOptions();

    @Override
    public void run() {
        PrintWriter err = spec.commandLine().getErr();
        omniload.check(spec.commandLine().getParseResult()).forEach(warning -> warn(err, warning));
        if (yieldLimit < 1) {
            throw new InvalidInputException("--yield-limit must be at least 1, not " + yieldLimit);
        }
        String from = required("--source-uri", given(sourceUri, "SOURCE_URI"));
        String to = required("--dest-uri", given(destinationUri, "DESTINATION_URI"));
        Destination destination = Destinations.find(to)
                .filter(found -> !found.spec().builtIn())
                .orElseThrow(() -> new InvalidInputException("--dest-uri must start with " + Destinations.prefixes()));
        String topic = given(sourceTable, "SOURCE_TABLE");
        DestinationSettings settings = settings(destination, to, topic);
        SourceRequest request = new SourceRequest(topic, pipelineId(destination, settings), NODE, false);
        SourcePlan source = blaming("--source-uri", () -> Connectors.load().source(from, request));
        source.warnings().forEach(warning -> warn(err, warning));
        RecordDecoder decoder = ShapingOptions.asFlags(
                () -> RecordDecoders.of(request(settings), source.run().format()));
        discover(source);
        // Only a source that can seek, or a step with state, has use for the table of cursors, or for the right to
        // create it.
        DestinationSettings asked = seeks(source) || shaping.settings().series().keepsState()
                ? settings
                : settings.with(Delivery.AT_LEAST_ONCE);
        try (Target target = target(destination, asked)) {
            target.warnings().forEach(warning -> warn(err, warning));
            String rejectsTable = target.drainDetails().rejects();
            if (rejectsPath != null && rejectsTable != null) {
                throw new InvalidInputException(
                        "--rejects-file is not for a database, which keeps its rejects in the table " + rejectsTable);
            }
            if (dryRun) {
                probe(source, target);
                return;
            }
            try (RejectsFile rejects = rejectsPath == null ? null : RejectsFile.open(rejectsPath)) {
                drain(source, new SeriesSteps(request(settings), decoder), target, rejects);
            }
        }
    }

    private DestinationSettings settings(Destination destination, String uri, @Nullable String topic) {
        String table = given(destinationTable, "DESTINATION_TABLE");
        if (latest != null && !destination.spec().settings().contains(Setting.LATEST)) {
            throw new InvalidInputException("--latest is only for " + Destinations.taking(Setting.LATEST));
        }
        if (destination.spec().settings().contains(Setting.TABLE)) {
            // A URI that was put here by mistake is quoted in the error.
            String name = Destinations.redact(required("--dest-table", table == null ? topic : table));
            return blaming(
                    "--dest-uri",
                    () -> DestinationSettings.of(
                            uri,
                            Map.of(
                                    Setting.TABLE.name(),
                                    name,
                                    Setting.LATEST.name(),
                                    Destinations.redact(Objects.requireNonNullElse(latest, "")))));
        }
        if (table != null) {
            throw new InvalidInputException("--dest-table is only for " + Destinations.taking(Setting.TABLE));
        }
        return blaming("--dest-uri", () -> DestinationSettings.of(uri));
    }

    private TargetRequest request(DestinationSettings settings) {
        return TargetRequest.forMessages(NODE, settings, TargetRequest.Intake.DRAIN, new HostNode(NODE, NODE))
                .shapedBy(shaping.settings());
    }

    private Target target(Destination destination, DestinationSettings settings) {
        TargetRequest request = request(settings);
        try {
            return destination.target(request);
        } catch (InvalidInputException e) {
            String field = e instanceof InvalidSettingException setting ? setting.setting() : "";
            String flag = Map.of(Setting.TABLE.name(), "--dest-table", Setting.LATEST.name(), "--latest")
                    .getOrDefault(field, "--dest-uri");
            String problem = String.valueOf(e.getMessage()).replaceFirst("^is wrong: ", "");
            throw new InvalidInputException(flag + ": " + problem, e);
        }
    }

    private static void discover(SourcePlan source) {
        try {
            source.endpoint().discover();
        } catch (InvalidInputException e) {
            // The command line was sound, though a file that it names is not.
            throw new MillraceException(String.valueOf(e.getMessage()), e);
        }
    }

    private static boolean seeks(SourcePlan source) {
        return source.endpoint().guarantee() == Guarantee.SEEKS;
    }

    private void probe(SourcePlan source, Target target) {
        CheckResult check = target.check();
        if (!check.ok()) {
            throw new MillraceException(String.join("\n", check.problems()));
        }
        check.problems().forEach(problem -> warn(spec.commandLine().getErr(), problem));
        source.endpoint().probe();
        spec.commandLine()
                .getOut()
                .println("Would load " + source.shown() + " into "
                        + target.drainDetails().shown() + ".");
    }

    private void drain(SourcePlan source, SeriesSteps steps, Target target, @Nullable RejectsFile rejects) {
        DrainDetails details = rejectsPath == null
                ? target.drainDetails()
                : target.drainDetails().withRejectsIn(rejectsPath.toString());
        PrintWriter out = spec.commandLine().getOut();
        PrintWriter err = spec.commandLine().getErr();
        long maxMessages = source.run().maxMessages();
        String cursorId = source.endpoint().cursorId();
        SeriesFlow flow = steps.live(
                new SeriesHome(target, () -> SeriesHome.ownerFor(cursorId), SeriesStore.NONE, UUID::randomUUID),
                new ListeningTime(InstantSource.system(), ListeningTime::steadyMillis));
        Supplier<Sink> sinks = target.sinks(cursorId);
        Drain drain = new Drain(
                limit -> flow.source(source.endpoint().openFor(limit), null, () -> {}),
                flow.decoder(),
                () -> flow.sink(sinks.get()),
                details,
                rejects,
                source.run(),
                seeks(source),
                InstantSource.system());
        try (Interruption interruption = new Interruption(drain::stop)) {
            try (Progress progress = new Progress("Messages", Progress.Kind.MESSAGES, err)) {
                progress.show(0, Progress.UNKNOWN);
                drain.run(
                        Math.min(yieldLimit, maxMessages),
                        (done, expected) -> progress.show(done, expected.orElse(Progress.UNKNOWN)));
            } catch (MillraceException e) {
                if (drain.summary().messages() > 0) {
                    out.println(drain.summary().line(details));
                    out.flush();
                }
                // Whatever the cause, the command line was sound.
                throw new MillraceException(String.valueOf(e.getMessage()), e);
            }
            Optional.ofNullable(target.notice()).ifPresent(notice -> warn(err, notice));
            Optional.ofNullable(flow.warning()).ifPresent(warning -> warn(err, warning));
            if (!steps.identity().isEmpty() && !target.keepsReceipts()) {
                warn(err, "this destination keeps no state, so the next run takes every key for new");
            }
            out.println(drain.summary().line(details));
            out.flush();
            if (drain.summary().messages() == maxMessages && maxMessages < yieldLimit) {
                err.println(
                        "Stopped at max_messages (" + maxMessages + "); more may be waiting. Run again, or raise it.");
            }
        }
    }

    /** The same in every run into one table, so that a broker keeps messages for the next, and for no other table's. */
    private String pipelineId(Destination destination, DestinationSettings settings) {
        try (Target target = target(destination, settings)) {
            return UUID.nameUUIDFromBytes(target.drainDetails().identity().getBytes(UTF_8))
                    .toString();
        }
    }

    /** The environment keeps a password out of the list of processes. */
    private static @Nullable String given(@Nullable String option, String variable) {
        return Stream.of(option, System.getenv(variable), System.getenv("OMNILOAD_" + variable))
                .filter(value -> value != null && !value.isBlank())
                .findFirst()
                .orElse(null);
    }

    private static String required(String option, @Nullable String value) {
        if (value == null) {
            throw new InvalidInputException(option + " is required");
        }
        return value.strip();
    }

    private static <T> T blaming(String option, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (InvalidInputException e) {
            throw new InvalidInputException(option + ": " + e.getMessage(), e);
        }
    }

    private static void warn(PrintWriter err, String warning) {
        err.println("Warning: " + Printable.escape(warning));
    }
}
