package dev.millrace.server.internal.member;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.databases.duckdb.internal.replica.ChangeJournal;
import dev.millrace.server.internal.store.ControlStore;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The embedded database's changes, in the control store until this member has made them. So a database that is slow, or
 * short of room, holds up no acknowledgement and costs no other member any disk.
 */
final class StoredChanges implements ChangeJournal {
    static final String FEATURE = "embedded_changes";

    /** So that no command waits long for the store. */
    private static final int PARTS_AT_A_TIME = 64;

    private final ControlStore store;
    private final ControlStore.Commands<Command> commands;
    private final AtomicLong term = new AtomicLong();

    sealed interface Command {}

    /** The first part of an attempt takes the place of any that an earlier one left. */
    @SuppressWarnings("ArrayRecordComponent") // A part is never compared.
    record AddPart(long change, String attempt, int part, byte[] bytes, boolean last) implements Command {}

    record KeepChange(long change) implements Command {}

    record WithdrawChange(long change, String attempt) implements Command {}

    StoredChanges(ControlStore store) {
        this.store = store;
        this.commands = store.define(FEATURE, Command.class, this::apply, """
                CREATE TABLE embedded_parts (
                    change INTEGER NOT NULL, part INTEGER NOT NULL, attempt TEXT NOT NULL, bytes BLOB NOT NULL,
                    PRIMARY KEY (change, part));
                CREATE TABLE embedded_head (change INTEGER NOT NULL, settled INTEGER NOT NULL);
                INSERT INTO embedded_head VALUES (0, 0)""");
    }

    private void apply(Command command, ControlStore.Writer writer) {
        if (command instanceof AddPart add) {
            add(add, writer);
        } else if (command instanceof KeepChange keep) {
            writer.update("UPDATE embedded_head SET settled = max(settled, min(change, ?))", keep.change());
        } else if (command instanceof WithdrawChange withdrawal
                && withdrawal.change() > settled()
                && hasPart(withdrawal.change(), 0, withdrawal.attempt())) {
            writer.update("DELETE FROM embedded_parts WHERE change = ?", withdrawal.change());
            writer.update("UPDATE embedded_head SET change = settled");
        }
    }

    private void add(AddPart add, ControlStore.Writer writer) {
        if (add.change() != head() + 1 || (add.part() > 0 && !hasPart(add.change(), add.part() - 1, add.attempt()))) {
            throw new ConflictException("another leader has changed the database meanwhile");
        }
        if (add.part() == 0) {
            writer.update("DELETE FROM embedded_parts WHERE change = ?", add.change());
            // It was made on a database that has all before it.
            writer.update("UPDATE embedded_head SET settled = change");
        }
        writer.update(
                "INSERT INTO embedded_parts VALUES (?, ?, ?, ?)", add.change(), add.part(), add.attempt(), add.bytes());
        if (add.last()) {
            writer.update("UPDATE embedded_head SET change = ?", add.change());
        }
    }

    private boolean hasPart(long change, int part, String attempt) {
        return store.first(
                        "SELECT 1 FROM embedded_parts WHERE change = ? AND part = ? AND attempt = ?",
                        row -> true,
                        change,
                        part,
                        attempt)
                .isPresent();
    }

    /** These commands go to whichever term is led, so a transaction that has outlived its own must be told. */
    void beginTerm() {
        term.incrementAndGet();
    }

    @Override
    public long term() {
        return term.get();
    }

    @Override
    public long head() {
        return store.first("SELECT change FROM embedded_head", row -> row.getLong(1))
                .orElseThrow();
    }

    @Override
    public long settled() {
        return store.first("SELECT settled FROM embedded_head", row -> row.getLong(1))
                .orElseThrow();
    }

    @Override
    public void settle(long change, String attempt, boolean kept) {
        commands.apply(List.of(kept ? new KeepChange(change) : new WithdrawChange(change, attempt)));
    }

    /** For a new leader, since the one before may have committed its last change. */
    void keepAll() {
        if (settled() < head()) {
            commands.apply(List.of(new KeepChange(Long.MAX_VALUE)));
        }
    }

    @Override
    public void append(long change, String attempt, int part, byte[] bytes, boolean last) {
        commands.apply(List.of(new AddPart(change, attempt, part, bytes, last)));
    }

    @Override
    public Optional<byte[]> part(long change, int part) {
        return store.first(
                "SELECT bytes FROM embedded_parts WHERE change = ? AND part = ?", row -> row.getBytes(1), change, part);
    }

    /** Runs whenever a change may have been settled. */
    void onChange(Runnable listener) {
        commands.watch(command -> listener.run());
    }

    /** This member's database has these for good. No applier reads them again. */
    void forgetUpTo(long change) {
        String spent = "SELECT rowid FROM embedded_parts WHERE change <= ? LIMIT " + PARTS_AT_A_TIME;
        while (store.first(spent, row -> true, change).isPresent()) {
            store.changeLocally(
                    writer -> writer.update("DELETE FROM embedded_parts WHERE rowid IN (" + spent + ")", change));
        }
        store.shrinkIfMostlyFree();
    }

    /** Leaves the store as if it had never held a change. */
    void drop() {
        store.changeLocally(writer -> {
            writer.update("DROP TABLE embedded_parts");
            writer.update("DROP TABLE embedded_head");
            writer.update("DELETE FROM schemas WHERE name = ?", FEATURE);
        });
    }
}
