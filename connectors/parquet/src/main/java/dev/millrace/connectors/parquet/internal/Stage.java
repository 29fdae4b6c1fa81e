package dev.millrace.connectors.parquet.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.FileTrees;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.Setting;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.destination.WorkDirectory;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.SmallerBatchException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.EventAsMessage;
import dev.millrace.databases.duckdb.internal.DuckOpener;
import dev.millrace.sql.internal.database.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The records of one commit on their way to Parquet: an automatic table in a DuckDB file of its own, which is thrown away
 * afterwards. So the files have the columns that a table would have, and the records are on disk and not in memory.
 */
final class Stage implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Stage.class);
    private static final String ROWS = "records";
    private static final String KEYS = "millrace_columns";
    private static final long MEMORY = 256L << 20;
    private static final long ROW_GROUP_BYTES = 32L << 20;
    private static final int ROW_GROUP_ROWS = 122_880;

    /** The rest is for DuckDB's log, for the Parquet files, and for whatever else lives on that disk. */
    private static final int SHARES_OF_THE_DISK = 8;

    private final TargetRequest request;
    private final List<StagedTable> layout;
    private final LandedIds ids = new LandedIds();
    private @Nullable Path directory;
    private @Nullable Target target;
    private @Nullable Sink sink;
    private long room = Long.MAX_VALUE;
    private long entries;
    private long rawBytes;

    /** A file for each day, their size together, and the columns that the table has now. */
    record Export(Map<LocalDate, Path> files, long bytes, List<StagedTable> layout) {}

    /** Makes nothing until it has a record. */
    Stage(TargetRequest request, List<StagedTable> layout) {
        this.request = request;
        this.layout = layout;
    }

    void add(List<DataRecord> records, Sink.Rejections rejections) {
        if (records.isEmpty()) {
            return;
        }
        List<DataRecord> messages = records.stream().map(EventAsMessage::of).toList();
        Set<DataRecord> refused = Collections.newSetFromMap(new IdentityHashMap<>());
        write(messages, (record, reason, code) -> {
            rejections.reject(EventAsMessage.originalOf(record), reason, code);
            refused.add(record);
        });
        if (request.intake() == TargetRequest.Intake.LOG) {
            note(
                    refused.isEmpty()
                            ? messages
                            : messages.stream()
                                    .filter(record -> !refused.contains(record))
                                    .toList());
        }
        String last = null;
        for (DataRecord record : messages) {
            Message message = (Message) record.entry();
            if (!message.id().equals(last)) {
                last = message.id();
                entries++;
                rawBytes += message.payload().length
                        + message.topic().length()
                        + message.id().length();
            }
        }
    }

    private void note(List<DataRecord> taken) {
        try {
            ids.add(taken, requireNonNull(directory));
        } catch (IOException e) {
            throw new MillraceException("cannot build a Parquet file in " + directory + ": " + e.getMessage(), e);
        }
    }

    /** As {@link LandedIds#files}. */
    Map<Path, String> idFiles() {
        return ids.files();
    }

    private void write(List<DataRecord> records, Sink.Rejections rejections) {
        try {
            sink().commit(new RecordBatch(records, Map.of()), rejections);
        } catch (SmallerBatchException e) {
            int part = Math.max(1, Math.min(e.records(), records.size() - 1));
            if (part == records.size()) {
                throw e;
            }
            for (int from = 0; from < records.size(); from += part) {
                write(records.subList(from, Math.min(records.size(), from + part)), rejections);
            }
        }
    }

    boolean isFull(long mostRawBytes) {
        return rawBytes >= Math.min(mostRawBytes, room);
    }

    long entries() {
        return entries;
    }

    long rawBytes() {
        return rawBytes;
    }

    private Sink sink() {
        if (sink == null) {
            directory = newDirectory();
            room = directory.toFile().getUsableSpace() / SHARES_OF_THE_DISK;
            if (!layout.isEmpty()) {
                withDatabase(session -> {
                    for (StagedTable table : layout) {
                        table.create(session);
                    }
                });
            }
            String uri = "duckdb:///" + database();
            DestinationSettings settings = DestinationSettings.of(
                            uri, Map.of(Setting.TABLE.name(), ROWS, "query_timeout", "25s"))
                    .with(Delivery.AT_LEAST_ONCE);
            // As from a log, whatever the source: a file cannot be merged with those before it.
            target = Destinations.require(uri)
                    .target(request.redirected(settings, TargetRequest.Intake.LOG)
                            .withEventsAsMessages());
            sink = target.sinks(ROWS).get();
        }
        return sink;
    }

    private Path newDirectory() {
        WorkDirectory ofNode = request.node().part(WorkDirectory.class);
        Path parent = ofNode == null ? Path.of(System.getProperty("java.io.tmpdir")) : ofNode.path();
        try {
            return Files.createTempDirectory(Files.createDirectories(parent), "millrace-parquet-")
                    .toAbsolutePath();
        } catch (IOException e) {
            throw new MillraceException("cannot make a directory in " + parent + " to build Parquet files in", e);
        }
    }

    private Path database() {
        return requireNonNull(directory).resolve("stage.duckdb");
    }

    private void withDatabase(DuckOpener.Task task) {
        try {
            DuckOpener.plain(database(), MEMORY, Map.of()).use(task);
        } catch (SQLException e) {
            throw new MillraceException(
                    "cannot build a Parquet file: " + Printable.escape(String.valueOf(e.getMessage())), e);
        }
    }

    /** No record may be added afterwards. */
    Export export() {
        if (directory == null) {
            return new Export(Map.of(), 0, layout);
        }
        closeTable();
        Map<LocalDate, Path> files = new TreeMap<>();
        List<StagedTable> grown = new ArrayList<>();
        withDatabase(session -> {
            grown.clear();
            StagedTable rows = StagedTable.read(session, ROWS, false);
            // There is no table until some payload has made a row.
            if (!rows.columns().isEmpty()) {
                grown.addAll(List.of(rows, StagedTable.read(session, KEYS, true)));
                copyEachDay(session, rows, files);
            }
        });
        return new Export(
                files,
                files.values().stream()
                        .mapToLong(file -> file.toFile().length())
                        .sum(),
                grown);
    }

    private void copyEachDay(Session session, StagedTable rows, Map<LocalDate, Path> files) throws SQLException {
        String time = request.shape().dates() ? "\"time\"" : "_time";
        // Readers make a column of the directory's name, which would hide a key of that name.
        String columns = rows.columns().stream()
                .map(column -> column.name().equals("date")
                        ? "\"date\" AS date_"
                        : session.dialect().quote(column.name()))
                .collect(Collectors.joining(", "));
        long count = session.query("SELECT count(*) FROM " + ROWS, row -> row.getLong(1))
                .get(0);
        long groupRows = Math.max(1, Math.min(ROW_GROUP_ROWS, ROW_GROUP_BYTES * count / Math.max(1, rawBytes)));
        long copied = 0;
        for (LocalDate day : session.query(
                "SELECT DISTINCT floor(epoch_us(" + time + ") // 1000000 / 86400)::BIGINT FROM " + ROWS,
                row -> LocalDate.ofEpochDay(row.getLong(1)))) {
            Path file = database().resolveSibling(day + ".parquet");
            copied += session.update("COPY (SELECT " + columns + " FROM " + ROWS + " WHERE " + time + " >= "
                    + startOf(day)
                    + " AND " + time + " < " + startOf(day.plusDays(1)) + ") TO '"
                    + file.toString().replace("'", "''")
                    + "' (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE " + groupRows + ")");
            files.put(day, file);
        }
        if (copied != count) {
            throw new IllegalStateException("the files hold " + copied + " of " + count + " rows");
        }
    }

    private static String startOf(LocalDate day) {
        return "to_timestamp(" + day.atStartOfDay(ZoneOffset.UTC).toEpochSecond() + ")";
    }

    private void closeTable() {
        if (sink != null) {
            sink.close();
            sink = null;
        }
        if (target != null) {
            target.close();
            target = null;
        }
    }

    @Override
    public void close() {
        try {
            closeTable();
        } finally {
            try {
                if (directory != null) {
                    FileTrees.delete(directory);
                }
            } catch (IOException e) {
                LOG.warn("Could not delete {}: {}", directory, e.getMessage());
            }
        }
    }
}
