package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.pipeline.SmallerBatchException;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.sql.internal.RowLookup;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Makes rows of messages in a table that grows to fit them. One pipeline uses it; a replay gets its own. */
public final class AutomaticRows implements Rows {
    private final TableName name;
    private final Origin origin;
    private final Format format;
    private final TopicSelector topics;
    private final @Nullable ObjIntConsumer<Entry> replayed;
    private final GrowingTable table;
    private final Merge merge;
    private final IdentityHashMap<Entry, List<Row>> rowsOf = new IdentityHashMap<>();
    private final IdentityHashMap<Entry, BadEntryException> unreadable = new IdentityHashMap<>();
    private int batchSize;
    private int merged;

    /** The named levels of {@code topics} become columns. */
    public AutomaticRows(TableName name, Origin origin, Format format, TopicSelector topics) {
        this(name, origin, format, topics, null);
    }

    private AutomaticRows(
            TableName name,
            Origin origin,
            Format format,
            TopicSelector topics,
            @Nullable ObjIntConsumer<Entry> replayed) {
        this.name = name;
        this.origin = origin;
        this.format = format;
        this.topics = topics;
        this.replayed = replayed;
        this.table = new GrowingTable(name, origin);
        this.merge = new Merge(name, table);
    }

    @Override
    public void check(Session session) throws SQLException {
        table.check(session);
    }

    @Override
    public void open(Session session) throws SQLException {
        table.open(session);
        if (origin.merges()) {
            merge.open(session);
        }
    }

    @Override
    public boolean prepares() {
        return true;
    }

    @Override
    public void prepare(Session session, List<Entry> entries) throws SQLException {
        finished();
        batchSize = entries.size();
        PayloadReader reader = new PayloadReader(format, topics);
        List<Row> all = new ArrayList<>(entries.size());
        for (int i = 0; i < entries.size(); i++) {
            if (reader.membersRead() > PayloadReader.MAX_MEMBERS) {
                // With a margin, or the next batch would be refused too whenever its payloads are a little larger.
                throw new SmallerBatchException(i - i / 8);
            }
            if (entries.get(i) instanceof Message message) {
                try {
                    List<Row> rows = reader.read(message);
                    rowsOf.put(message, rows);
                    all.addAll(rows);
                } catch (BadEntryException e) {
                    unreadable.put(message, e);
                }
            }
        }
        table.makeRoom(session, all);
    }

    @Override
    public void finished() {
        rowsOf.clear();
        unreadable.clear();
        merged = merge.finish();
    }

    /** How many messages of the last batch the table had already. */
    public int merged() {
        return merged;
    }

    @Override
    public void write(Session session, List<Entry> entries) throws SQLException {
        List<Message> messages = withRows(entries);
        if (replayed != null) {
            entries.stream().filter(Message.class::isInstance).forEach(entry -> replayed.accept(entry, 0));
        }
        if (messages.isEmpty()) {
            return;
        }
        TableAccess.of(session, name).lockForWriting();
        if (replayed != null) {
            messages = RowLookup.missing(session, name, Stamp.TIME.column(), Stamp.ID.column(), messages);
            messages.forEach(message -> replayed.accept(
                    message, rowsOf.getOrDefault(message, List.of()).size()));
        }
        Insertion insertion;
        if (origin.merges()) {
            insertion = merge.write(session, messages.stream().map(rowsOf::get).toList());
        } else {
            List<Row> rows = new ArrayList<>(messages.size());
            messages.forEach(message -> rows.addAll(rowsOf.get(message)));
            insertion = new Insertion(name, table.layout(), rows);
            insertion.run(session);
        }
        // After inserting, because only then is the table safe from being altered until we commit.
        if (insertion.hasUnsafeInteger() && table.wasWidened(session)) {
            throw new SmallerBatchException(batchSize);
        }
    }

    private List<Message> withRows(List<Entry> entries) {
        List<Message> messages = new ArrayList<>(entries.size());
        for (Entry entry : entries) {
            BadEntryException failure = unreadable.get(entry);
            if (failure != null) {
                throw failure;
            }
            if (!rowsOf.getOrDefault(entry, List.of()).isEmpty()) {
                messages.add((Message) entry);
            }
        }
        return messages;
    }

    /** A node keeps dead letters in its control store. A drain has nothing but its destination. */
    @Override
    public void refused(Session session, Entry entry, Fault fault) throws SQLException {
        if (origin == Origin.DRAIN) {
            Rejects.add(session, name, (Message) entry, fault);
        }
    }

    @Override
    public Rows forReplay(ObjIntConsumer<Entry> added) {
        return new AutomaticRows(name, origin, format, topics, origin.merges() ? null : added);
    }
}
