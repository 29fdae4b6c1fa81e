package dev.millrace.databases.duckdb.internal.imports;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.value.Conversion;
import dev.millrace.core.internal.value.Values;
import dev.millrace.databases.duckdb.internal.DuckDialect;
import dev.millrace.sql.internal.database.Session;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One file on its way into the table, as a query of the rows to insert. */
final class FileLoad {
    private final FileSurvey survey;
    private final ImportSource source;
    private final ImportOptions options;
    private final List<Route> routes = new ArrayList<>();

    private record Route(FileSurvey.Surveyed from, ImportedColumn to, boolean isNew, CellConversion cells) {
        boolean keepsType() {
            return to.type().equals(from.inFile.type());
        }
    }

    /** Throws if the file does not suit the table, or leaves in doubt how it is to be read. */
    FileLoad(FileSurvey survey, ImportTarget target, ImportOptions options) {
        this.survey = survey;
        this.source = survey.source();
        this.options = options;
        for (FileSurvey.Surveyed from : survey.columns()) {
            if (!from.isStray()) {
                ImportedColumn to = target.column(from, source.file());
                routes.add(
                        new Route(from, to, target.isNew(to.name()), new CellConversion(to, from.spelling, options)));
            }
        }
        target.requireColumns(source.file(), names());
        routes.forEach(this::requireReadable);
    }

    private void requireReadable(Route route) {
        String column = route.from.inFile.shown();
        if ("BLOB".equals(route.from.inFile.type()) && !route.keepsType()) {
            throw file().fault("has bytes in the column " + quote(column) + ", where the table has " + route.to.type());
        }
        Conversion conversion = CellConversion.of(route.to.type());
        if (CellConversion.isOfTime(conversion)) {
            route.from.spelling.requireKnownOrder(column);
        } else if (conversion != null) {
            route.from.spelling.requireKnownMark(column);
        }
    }

    ImportFile file() {
        return source.file();
    }

    ImportSource source() {
        return source;
    }

    /** The table's columns that the file has. */
    List<String> names() {
        return routes.stream().map(route -> route.to.name()).toList();
    }

    /** A query that reads the file itself, and fails unless all values are plain. Null if the first rows are not. */
    @Nullable
    String plainQuery(Session session, long rowsToTry) throws SQLException, IOException {
        String rows = source.query();
        if (rows == null) {
            return null;
        }
        source.scan(session, rowsToTry, (number, row) -> routes.forEach(route -> convert(route, number, row)));
        List<String> values = new ArrayList<>();
        for (Route route : routes) {
            String cell = "c" + route.from.index;
            String declared = route.from.inFile.type();
            String value = route.isNew && route.from.isEmpty && declared == null
                    ? PlainCells.nothing(cell)
                    : PlainCells.of(cell, declared, route.to, route.from.spelling.mark(), route.cells.assumedUtc() > 0);
            // Later rows could make a column of nothing but words for a missing value into one of numbers.
            if (value == null || (route.isNew && !route.from.isEmpty && !route.keepsType() && isUnknown(route))) {
                return null;
            }
            values.add(value);
        }
        String strays = survey.columns().stream()
                .filter(FileSurvey.Surveyed::isStray)
                .map(stray -> " AND " + PlainCells.nothing("c" + stray.index) + " IS NULL")
                .collect(joining());
        return select(values) + " FROM (" + rows + ") WHERE true" + strays;
    }

    private static boolean isUnknown(Route route) {
        return route.from.kinds.under(route.from.spelling.mark()).isEmpty();
    }

    /** Converts every value into a new file, and returns a query of that. */
    String convertedQuery(Session session, ImportSpace space, DoubleConsumer progress)
            throws SQLException, IOException {
        Path converted = space.newFile();
        try (Writer out = new BufferedWriter(new OutputStreamWriter(space.write(converted), UTF_8))) {
            // One cell more, so that no line is empty.
            out.write(",".repeat(routes.size()) + "\n");
            source.scan(session, Long.MAX_VALUE, (number, row) -> {
                for (Route route : routes) {
                    String text = convert(route, number, row);
                    out.write(text == null ? "," : '"' + text.replace("\"", "\"\"") + "\",");
                }
                out.write('\n');
                progress.accept((double) number / survey.rows());
            });
        }
        List<String> values = IntStream.range(0, routes.size())
                .mapToObj(i -> "CAST(c" + i + " AS " + routes.get(i).to.type() + ")")
                .toList();
        return select(values) + " FROM "
                + DelimitedSource.reader(converted, ',', routes.size() + 1, 2 * Importer.MAX_ROW_BYTES);
    }

    private String select(List<String> values) {
        return IntStream.range(0, routes.size())
                .mapToObj(i -> values.get(i) + " AS "
                        + DuckDialect.INSTANCE.quote(routes.get(i).to.name()))
                .collect(joining(", ", "SELECT ", ""));
    }

    private @Nullable String convert(Route route, long number, List<@Nullable Object> row) {
        Object cell = row.get(route.from.index);
        if (route.keepsType() && !route.to.isBuiltIn()) {
            return (String) cell;
        }
        try {
            return route.cells.convert(cell);
        } catch (BadEntryException e) {
            throw file().fault("has " + (cell == null ? "nothing" : quote(Values.text(cell))) + " in row " + number
                    + (source.isUntyped() ? " below its header" : "") + ", but the column " + quote(route.to.name())
                    + " " + e.getMessage());
        }
    }

    /** What its user should know of how it was read. */
    List<String> notes() {
        List<String> notes = new ArrayList<>();
        if (source.linesAbove() > 0) {
            notes.add("Its header is in line " + (source.linesAbove() + 1) + ", and what is above was passed over.");
        }
        for (Route route : routes) {
            String column = quote(route.from.inFile.shown());
            if (route.cells.assumedUtc() > 0) {
                notes.add("Times in " + column + " name no zone, and were read as UTC. --time-zone names another.");
            }
            if (route.cells.inRepeatedHour() > 0) {
                notes.add("Times in " + column + " lie in an hour that " + options.timeZone()
                        + " has twice, and were read as its first pass.");
            }
        }
        return notes;
    }
}
