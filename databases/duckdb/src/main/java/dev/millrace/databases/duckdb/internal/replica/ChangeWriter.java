package dev.millrace.databases.duckdb.internal.replica;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.value.Values;
import dev.millrace.databases.duckdb.internal.TransactionTap;
import dev.millrace.sql.internal.schema.SqlType;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.jspecify.annotations.Nullable;

/** Writes one change to the journal: its steps, deflated, and cut into parts that leave as they fill. */
final class ChangeWriter implements AutoCloseable {
    static final int END = 0;

    /** Its text, its parameters, and how many rows it changed. */
    static final int STATEMENT = 1;

    /** A table, the types of its columns, and rows for the Appender. */
    static final int ROWS = 2;

    /** The path and the content of a file that later statements read. */
    static final int FILE = 3;

    static final int BUFFER_BYTES = 32 << 10;

    /** Devices' acknowledgements wait behind a part, so it is small. */
    private static final int PART_BYTES = 256 << 10;

    /** Every member keeps a change whole, beside the rows that it makes, until it has made them. */
    private static final long MAX_FILE_BYTES = 1L << 30;

    private final ChangeJournal journal;
    private final long change;
    private final String attempt = UUID.randomUUID().toString();
    private final Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();
    private final DataOutputStream out = new DataOutputStream(
            new BufferedOutputStream(new DeflaterOutputStream(new Parts(), deflater, BUFFER_BYTES), BUFFER_BYTES));
    private final Set<Path> files = new HashSet<>();
    private long fileBytes;
    private int parts;

    ChangeWriter(ChangeJournal journal, long change) {
        this.journal = journal;
        this.change = change;
    }

    long change() {
        return change;
    }

    /** Before deflating. */
    long size() {
        return deflater.getBytesRead();
    }

    void statement(String sql, List<@Nullable Object> parameters, long changed) throws IOException {
        out.writeByte(STATEMENT);
        ChangeValues.writeText(out, sql);
        out.writeInt(parameters.size());
        for (Object value : parameters) {
            ChangeValues.write(out, value);
        }
        out.writeLong(changed);
    }

    void file(Path path) throws IOException {
        if (!files.add(path)) {
            return;
        }
        long size = Files.size(path);
        fileBytes += size;
        if (fileBytes > MAX_FILE_BYTES) {
            throw new InvalidInputException(
                    "A cluster takes at most " + (MAX_FILE_BYTES >> 30)
                            + " GiB of files at a time, since each member gets a copy. Nothing was changed. Send them in parts.");
        }
        out.writeByte(FILE);
        ChangeValues.writeText(out, path.toString());
        out.writeLong(size);
        Files.copy(path, out);
    }

    void rows(TransactionTap.Target table, List<SqlType> types, List<@Nullable Object[]> rows) throws IOException {
        out.writeByte(ROWS);
        for (String name : List.of(table.catalog(), table.schema(), table.name())) {
            ChangeValues.writeText(out, name);
        }
        out.writeInt(types.size());
        for (SqlType type : types) {
            ChangeValues.writeText(out, type.name());
        }
        out.writeInt(rows.size());
        for (@Nullable Object[] row : rows) {
            for (int i = 0; i < types.size(); i++) {
                ChangeValues.write(out, appended(types.get(i), row[i]));
            }
        }
    }

    private static @Nullable Object appended(SqlType type, @Nullable Object value) {
        return switch (type) {
            case TEXT, JSON, NUMBER, VARYING -> value == null ? null : Values.text(value);
            case BOOLEAN, INTEGER, BIGINT, DOUBLE, TIME, BYTES -> value;
        };
    }

    void settle(boolean kept) {
        journal.settle(change, attempt, kept);
    }

    /** Once this returns, every member will make the change, unless it is withdrawn. */
    void finish() throws IOException {
        out.writeByte(END);
        out.close();
        send(true);
    }

    private void send(boolean last) {
        journal.append(change, attempt, parts++, unsent.toByteArray(), last);
        unsent.reset();
    }

    @Override
    public void close() {
        deflater.end();
    }

    private final class Parts extends OutputStream {
        @Override
        public void write(int one) {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int from, int length) {
            if (unsent.size() >= PART_BYTES) {
                send(false);
            }
            unsent.write(bytes, from, length);
        }
    }
}
