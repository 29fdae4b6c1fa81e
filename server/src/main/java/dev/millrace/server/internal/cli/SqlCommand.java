package dev.millrace.server.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.command.NodeOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "sql",
        description = "Query the embedded database, whether or not the node runs.",
        preprocessor = SqlCommand.LeadingComment.class)
final class SqlCommand implements Runnable {
    enum Format {
        TABLE,
        CSV,
        JSON,
        PARQUET
    }

    /** A query that opens with a comment starts as a flag does, but no flag spans lines. */
    static final class LeadingComment implements IParameterPreprocessor {
        @Override
        public boolean preprocess(
                Stack<String> arguments, CommandSpec command, ArgSpec unused, Map<String, Object> info) {
            List<String> queries = arguments.stream()
                    .filter(text -> text.startsWith("--") && text.contains("\n"))
                    .toList();
            if (!queries.isEmpty() && !arguments.contains("--")) {
                arguments.removeAll(queries);
                // The bottom of the stack is the end of the command line.
                arguments.add(0, "--");
                arguments.addAll(0, queries);
            }
            return false;
        }
    }

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Mixin
    private NodeOptions options = new NodeOptions();

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "table, csv, json or parquet. Default: by the output's extension, else table.")
    private @Nullable Format format;

    @Option(names = "--output", paramLabel = "FILE", description = "Write the result to this file.")
    private @Nullable Path output;

    @Option(names = "--write", description = "Run a statement that creates or changes a table of your own.")
    private boolean write;

    @Parameters(paramLabel = "QUERY", description = "One SQL statement, in quotes.")
    private String sql = "";

    @Override
    public void run() {
        if (write && (format != null || output != null)) {
            throw new InvalidInputException("--write gives no result, so it takes neither --format nor --output.");
        }
        if (format == Format.PARQUET && output == null) {
            throw new InvalidInputException("Parquet is not for a terminal. Name a file with --output.");
        }
        options.dataDirectory()
                .use(
                        running -> run(new SqlAccess.ThroughNode(running)),
                        held -> run(new SqlAccess.OnFiles(held, options.embedded())));
    }

    private boolean run(SqlAccess database) {
        try {
            if (write) {
                long changed = database.write(sql);
                spec.commandLine().getErr().println(changed > 0 ? "Done. Rows changed: " + changed : "Done.");
            } else if (output == null) {
                print(database, spec.commandLine().getOut());
            } else {
                save(database, output);
            }
            return true;
        } catch (IOException e) {
            String what = output == null ? "print the result" : "write " + output;
            throw new MillraceException("Cannot " + what + ": " + Failures.reason(e) + ".", e);
        }
    }

    /** By way of a draft, so that a query that fails leaves an earlier file as it was. */
    private void save(SqlAccess database, Path file) throws IOException {
        Path draft = Files.createTempFile("millrace", null);
        try {
            if (format() == Format.PARQUET) {
                database.exportParquet(sql, draft);
            } else {
                try (PrintWriter out = new PrintWriter(Files.newBufferedWriter(draft, UTF_8))) {
                    print(database, out);
                }
            }
            try (InputStream in = Files.newInputStream(draft);
                    OutputStream out = Files.newOutputStream(file)) {
                in.transferTo(out);
            }
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private void print(SqlAccess database, PrintWriter out) throws IOException {
        // A table is laid out in memory; the other formats stream.
        long rows = format() == Format.TABLE ? QueryLimits.DEFAULTS.rows() : QueryLimits.CEILING.rows();
        ResultPrinter.Result result =
                handler -> database.query(sql, new QueryLimits(QueryLimits.CEILING.time(), rows), handler);
        boolean truncated = switch (format()) {
            case CSV -> ResultPrinter.csv(result, out);
            case JSON -> ResultPrinter.json(result, out);
            default -> ResultPrinter.table(result, out);
        };
        if (out.checkError()) {
            throw new IOException("the output is closed or full");
        }
        if (truncated) {
            spec.commandLine().getErr().println("Only the first " + rows + " rows are shown. --format csv has all.");
        }
    }

    private Format format() {
        if (format != null) {
            return format;
        }
        String name = String.valueOf(output).toUpperCase(Locale.ROOT);
        for (Format candidate : Format.values()) {
            if (name.endsWith("." + candidate)) {
                return candidate;
            }
        }
        return Format.TABLE;
    }
}
