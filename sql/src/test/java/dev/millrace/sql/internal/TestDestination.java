package dev.millrace.sql.internal;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.template.TemplateRows;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Scratch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;

/** An empty database of any dialect, opened as a destination. */
public final class TestDestination implements AutoCloseable {
    public static final Placeholders PLACEHOLDERS = new Placeholders(
            "test", TopicSelector.parse(List.of("tele/{device}/SENSOR"), List.of()), Map.of(), "executor");

    private final SqlSettings settings;
    private final SqlWriter destination;
    private final Runnable cleanUp;
    private UnaryOperator<String> spelling = UnaryOperator.identity();

    public TestDestination(SqlSettings settings, Runnable cleanUp) {
        this.settings = settings;
        this.destination = SqlWriter.open("test", settings, () -> null);
        this.cleanUp = cleanUp;
    }

    /** A database that the caller looks after. */
    public static TestDestination at(String uri) {
        return new TestDestination(SqlSettings.of(uri), () -> {});
    }

    /** In a new file. */
    public static TestDestination inFile(String scheme) {
        Scratch scratch = Scratch.create("target");
        return new TestDestination(
                SqlSettings.of(scheme + ":///" + scratch.path().resolve("mine.db")), scratch::close);
    }

    /** It drops the database when it is closed. */
    public static TestDestination owning(Database database) {
        return new TestDestination(SqlSettings.of(database.uri()), database::close);
    }

    /** For a database that needs another spelling of the tests' SQL, which is PostgreSQL's. */
    public TestDestination respelling(UnaryOperator<String> other) {
        spelling = other;
        return this;
    }

    public String spelled(String sql) {
        return sql == null ? null : spelling.apply(sql);
    }

    public SqlSettings settings() {
        return settings;
    }

    public Dialect dialect() {
        return Dialects.of(settings.uri());
    }

    public SqlWriter destination() {
        return destination;
    }

    public Rows template(String sql) {
        return template(sql, null);
    }

    public Rows template(String sql, String eventsSql) {
        return TemplateRows.parse(settings, spelled(sql), spelled(eventsSql), PLACEHOLDERS);
    }

    public void execute(String... statements) {
        for (String sql : statements) {
            destination.transaction(session -> session.update(spelled(sql)));
        }
    }

    /** Each row as its values' text, joined by bars. */
    public List<String> rows(String sql) {
        return destination.transaction(session -> session.query(spelled(sql), row -> {
            StringJoiner values = new StringJoiner("|");
            for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                values.add(row.getString(i));
            }
            return values.toString();
        }));
    }

    /** Commits the entries as one batch, and returns those that were refused. */
    public List<DeadLetter> commit(Rows rows, List<Entry> entries) {
        return commit(destination, rows, entries);
    }

    public static List<DeadLetter> commit(SqlWriter destination, Rows rows, List<Entry> entries) {
        try (Sink sink = destination.sink("test", rows)) {
            sink.claim("log");
            return commit(sink, entries);
        }
    }

    /** The position is the last entry's id. */
    public static List<DeadLetter> commit(Sink sink, List<Entry> entries) {
        List<DeadLetter> refused = new ArrayList<>();
        sink.commit(
                RecordBatch.of(
                        new Batch(
                                entries,
                                Map.of("log", entries.get(entries.size() - 1).id())),
                        PayloadDecoder.JSON),
                (record, reason, code) ->
                        refused.add(new DeadLetter(record.entry(), record.index(), Instant.EPOCH, reason, code)));
        return refused;
    }

    @Override
    public void close() {
        destination.close();
        cleanUp.run();
    }
}
