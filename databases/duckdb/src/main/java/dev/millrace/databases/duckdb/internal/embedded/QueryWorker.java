package dev.millrace.databases.duckdb.internal.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.FileTrees;
import dev.millrace.core.internal.InvalidInputException;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * The program of a {@link QueryProcess}. For each request on its input, it opens the database to read, runs the query, and
 * answers on its output with the columns, an array for each row, and an {@link End}.
 */
final class QueryWorker {
    private static final int BUFFER_BYTES = 64 << 10;

    private final ObjectOutputStream out;

    /** With a Parquet file, the result goes there. */
    record Request(
            String directory,
            String scratch,
            long memoryLimit,
            int threads,
            String sql,
            long rows,
            @Nullable String parquet)
            implements Serializable {}

    /**
     * Sent once the database is closed again.
     *
     * @param refused whether the error is the query's own
     */
    record End(boolean truncated, long exported, @Nullable String error, boolean refused) implements Serializable {}

    private QueryWorker(ObjectOutputStream out) {
        this.out = out;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.setOut(System.err);
        BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
        DaemonThreads.start("requests", () -> receive(requests));
        Path scoreFile = Path.of("/proc/self/oom_score_adj");
        if (Files.isWritable(scoreFile)) {
            // If the machine runs out of memory first, Linux then ends this process rather than the node.
            Files.writeString(scoreFile, "1000");
        }
        QueryWorker worker = new QueryWorker(new ObjectOutputStream(
                new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), BUFFER_BYTES)));
        while (true) {
            worker.send(worker.answer(requests.take()));
            worker.out.flush();
        }
    }

    /** The input ends when the node does, even by a kill. Our lock on the file would keep it from starting again. */
    private static void receive(BlockingQueue<Request> requests) {
        try (ObjectInputStream in = new ObjectInputStream(System.in)) {
            while (true) {
                requests.add((Request) in.readObject());
            }
        } catch (IOException | ClassNotFoundException e) {
            try {
                FileTrees.delete(Path.of(System.getProperty("java.io.tmpdir")));
            } catch (IOException alsoFailed) {
                // It is empty, unless the node ended while this process started.
            }
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private End answer(Request request) {
        EmbeddedSettings settings = new EmbeddedSettings(request.memoryLimit(), request.threads(), 0);
        try (EmbeddedDatabase database =
                EmbeddedDatabase.openForWorker(Path.of(request.directory()), Path.of(request.scratch()), settings)) {
            return run(database, request);
        } catch (SQLException e) {
            return new End(false, 0, EmbeddedDatabase.refusal(e).getMessage(), true);
        } catch (IOException | RuntimeException e) {
            return new End(false, 0, String.valueOf(e.getMessage()), e instanceof InvalidInputException);
        }
    }

    private End run(EmbeddedDatabase database, Request request) throws SQLException, IOException {
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement()) {
            ReadGuard.check(connection, request.sql());
            String source = Query.begin(statement, request.sql());
            if (request.parquet() == null) {
                HeldResult held = new HeldResult(statement, source, request.rows());
                send(held.columns());
                held.read(this::sendRow);
                return new End(held.truncated(), 0, null, false);
            }
            // Only so does DuckDB bound a row group in bytes. An export has one thread, which keeps the order anyway.
            statement.execute("SET preserve_insertion_order = false");
            // DuckDB may write nowhere else.
            Path made = Files.createDirectories(Path.of(request.scratch())).resolve("result.parquet");
            long rows = statement.executeLargeUpdate("COPY (SELECT * FROM " + source + ") TO "
                    + EmbeddedDatabase.literal(made.toString())
                    + " (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES " + request.memoryLimit() / 8 + ")");
            Files.move(made, Path.of(request.parquet()), StandardCopyOption.REPLACE_EXISTING);
            return new End(false, rows, null, false);
        }
    }

    /** Text goes as bytes, of which the node's heap needs fewer copies. No value is an array of bytes otherwise. */
    private void sendRow(List<@Nullable Object> values) throws IOException {
        send(values.stream()
                .map(value -> value instanceof String text ? text.getBytes(UTF_8) : value)
                .toArray());
    }

    private void send(Object reply) throws IOException {
        out.writeObject(reply);
        // Else both ends would keep every row.
        out.reset();
    }
}
