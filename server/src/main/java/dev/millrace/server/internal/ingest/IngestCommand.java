package dev.millrace.server.internal.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.connector.Connectors;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.connector.Uris;
import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.server.internal.cli.Progress;
import dev.millrace.sql.internal.Dialects;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.automatic.AutomaticRows;
import dev.millrace.sql.internal.automatic.Origin;
import dev.millrace.sql.internal.automatic.TableNames;
import dev.millrace.sql.internal.database.DatabaseAddress;
import dev.millrace.sql.internal.schema.TableName;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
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
            description = "postgres://, duckdb:/// or sqlite:///. Default: $DESTINATION_URI.")
    private @Nullable String destinationUri;

    @Option(
            names = "--dest-table",
            paramLabel = "[SCHEMA.]TABLE",
            description = "Created as needed. Default: the source table's name.")
    private @Nullable String destinationTable;

    @Option(names = "--yield-limit", paramLabel = "N", description = "Stop after N messages.")
    private long yieldLimit = Long.MAX_VALUE;

    @Option(names = "--dry-run", description = "Try both ends, but read and write nothing.")
    private boolean dryRun;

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
        SqlSettings to = SqlSettings.of(required("--dest-uri", given(destinationUri, "DESTINATION_URI")));
        if (to.isEmbedded() || !SqlWriter.handles(to.uri())) {
            throw new InvalidInputException("--dest-uri must start with postgres://, duckdb:/// or sqlite:///");
        }
        String topic = given(sourceTable, "SOURCE_TABLE");
        String tableText = required(
                "--dest-table",
                Optional.ofNullable(given(destinationTable, "DESTINATION_TABLE"))
                        .orElse(topic));
        String database = blaming("--dest-uri", () -> identity(to));
        TableName table = blaming("--dest-table", () -> TableNames.parse(Uris.redact(tableText), to));
        SourceRequest request = new SourceRequest(topic, pipelineId(database, table), NODE, false);
        SourcePlan source = blaming("--source-uri", () -> Connectors.load().source(from, request));
        source.warnings().forEach(warning -> warn(err, warning));

        AutomaticRows rows = new AutomaticRows(
                table, Origin.DRAIN, source.run().format(), TopicSelector.parse(List.of(), List.of()));
        discover(source);
        // Only a source that can seek has use for a cursor, or for the right to create its table.
        try (SqlWriter destination =
                SqlWriter.open(NODE, seeks(source) ? to : to.with(Delivery.AT_LEAST_ONCE), () -> null)) {
            if (dryRun) {
                probe(source, destination, rows, table);
            } else {
                drain(source, destination, rows, table);
            }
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

    private void probe(SourcePlan source, SqlWriter destination, Rows rows, TableName table) {
        CheckResult check = destination.check(rows);
        if (!check.ok()) {
            throw new MillraceException(String.join("\n", check.problems()));
        }
        check.problems().forEach(problem -> warn(spec.commandLine().getErr(), problem));
        source.endpoint().probe();
        spec.commandLine().getOut().println("Would load " + source.shown() + " into " + Summary.name(table) + ".");
    }

    private void drain(SourcePlan source, SqlWriter destination, AutomaticRows rows, TableName table) {
        PrintWriter out = spec.commandLine().getOut();
        PrintWriter err = spec.commandLine().getErr();
        long maxMessages = source.run().maxMessages();
        Drain drain = new Drain(
                source.endpoint()::openFor,
                () -> destination.sink(source.endpoint().cursorId(), rows),
                rows::merged,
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
                    out.println(drain.summary().line(table));
                    out.flush();
                }
                // Whatever the cause, the command line was sound.
                throw new MillraceException(String.valueOf(e.getMessage()), e);
            }
            Optional.ofNullable(destination.notice()).ifPresent(notice -> warn(err, notice));
            out.println(drain.summary().line(table));
            out.flush();
            if (drain.summary().messages() == maxMessages && maxMessages < yieldLimit) {
                err.println(
                        "Stopped at max_messages (" + maxMessages + "); more may be waiting. Run again, or raise it.");
            }
        }
    }

    /** With a file's whole path, since the same relative one in another directory is another database. */
    private static String identity(SqlSettings settings) {
        DatabaseAddress address = Dialects.address(settings);
        Path file = address.file();
        return file == null
                ? address.identity()
                : file.toAbsolutePath().normalize().toString();
    }

    /** The same in every run into one table, so that a broker keeps messages for the next, and for no other table's. */
    private static String pipelineId(String database, TableName table) {
        return UUID.nameUUIDFromBytes((database + ' ' + Summary.name(table)).getBytes(UTF_8))
                .toString();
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
