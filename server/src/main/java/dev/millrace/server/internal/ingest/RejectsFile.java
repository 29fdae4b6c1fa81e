package dev.millrace.server.internal.ingest;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.core.internal.FileTrees;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Recent;
import dev.millrace.core.internal.Sha256;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.Json;
import dev.millrace.sql.internal.automatic.Rejects;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamWriteFeature;

/** Keeps a drain's rejects as JSON Lines, for a destination that has no table for them. */
final class RejectsFile implements AutoCloseable {
    /** A batch that is tried again is refused again, which must not repeat its lines. */
    private static final int REMEMBERED = 50_000;

    private final Path path;
    private final FileChannel channel;
    private final Set<String> written = Collections.newSetFromMap(Recent.map(REMEMBERED));
    private boolean unsynced;

    private RejectsFile(Path path, FileChannel channel) {
        this.path = path;
        this.channel = channel;
    }

    /** Creates the file, or goes on at its end. */
    static RejectsFile open(Path path) {
        try {
            if (Files.exists(path) && !Files.isRegularFile(path)) {
                throw new IOException("it is not a regular file");
            }
            FileChannel channel = FileChannel.open(path, CREATE, READ, WRITE);
            try {
                if (channel.tryLock() == null) {
                    throw new IOException("another run is writing to it");
                }
                startLine(channel);
                FileTrees.sync(path.toRealPath().resolveSibling("."));
                return new RejectsFile(path, channel);
            } catch (IOException e) {
                channel.close();
                throw e;
            }
        } catch (IOException e) {
            throw new InvalidInputException("--rejects-file: " + cannotWrite(path, e), e);
        }
    }

    /** A run that was killed may have left half a line. Its batch was not acknowledged, and comes again. */
    private static void startLine(FileChannel channel) throws IOException {
        long size = channel.size();
        ByteBuffer last = ByteBuffer.allocate(1);
        channel.position(size);
        if (size > 0 && channel.read(last, size - 1) == 1 && last.get(0) != '\n') {
            channel.write(ByteBuffer.wrap(new byte[] {'\n'}));
        }
    }

    /** The line is safe only after {@link #sync}. */
    void add(DataRecord record, String reason, @Nullable String code) {
        Message message = (Message) record.entry();
        String key = Sha256.hex(
                record.id() + ' ' + message.topic() + ' ' + HexFormat.of().formatHex(Sha256.of(message.payload())));
        if (written.contains(key)) {
            return;
        }
        unsynced = true;
        try (JsonGenerator json = Json.MAPPER
                .writer()
                .without(StreamWriteFeature.AUTO_CLOSE_TARGET)
                .createGenerator(Channels.newOutputStream(channel))) {
            json.writeStartObject();
            @Nullable Object[] row = Rejects.row(record, reason, code);
            for (int i = 0; i < row.length; i++) {
                Column column = Rejects.COLUMNS.get(i);
                if (column.type() == SqlType.JSON) {
                    json.writeName(column.name()).writeRawValue(String.valueOf(row[i]));
                } else {
                    json.writePOJOProperty(column.name(), row[i]);
                }
            }
            json.writePOJOProperty("index", record.index() == DataRecord.WHOLE ? null : record.index());
            json.writeEndObject().writeRaw('\n');
        } catch (JacksonException e) {
            throw stop(e);
        }
        written.add(key);
    }

    void sync() {
        try {
            if (unsynced) {
                channel.force(true);
                unsynced = false;
            }
        } catch (IOException e) {
            throw stop(e);
        }
    }

    /** It is not tried again, since a second sync may succeed without the pages that the first has lost. */
    private PausedException stop(Exception cause) {
        return new PausedException(
                "the drain stops without acknowledging its batch, because it " + cannotWrite(path, cause));
    }

    private static String cannotWrite(Path path, Exception cause) {
        return "cannot write to " + quote(path.toString()) + ": " + Failures.reason(cause);
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw new MillraceException(cannotWrite(path, e), e);
        }
    }
}
