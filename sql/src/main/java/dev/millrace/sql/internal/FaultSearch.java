package dev.millrace.sql.internal;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.pipeline.SmallerBatchException;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SqlDatabase;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the entries to blame by halving, inside one transaction that ends up holding all the others. Each part is
 * written after the good parts before it, so an entry meets just the rows it would have met had each gone alone.
 *
 * <p>An entry whose error could also be an outage is a suspect. It is blamed only if it fails again after a witness, an
 * entry for the same statement, has changed rows. Otherwise its error is thrown as the outage that it may be.
 */
final class FaultSearch {
    /** A large batch with many faults is cheaper to take again in small ones than to search to its end. */
    private static final int MAX_FAILURES = 64;

    private static final int SMALL_BATCH = 100;

    /** In an outage every entry fails, so after this many suspects a sample of the rest decides whether to go on. */
    private static final int SUSPECTS_BEFORE_SAMPLING = 3;

    private static final int SAMPLE_SIZE = 16;

    private final SqlDatabase database;
    private final Session session;
    private final Rows rows;
    private final Precedents precedents;
    private final List<Entry> entries;
    private final List<Entry> written = new ArrayList<>();
    private final List<Refusal> refusals = new ArrayList<>();
    private final IdentityHashMap<Entry, Fault> suspects = new IdentityHashMap<>();
    private int failures;

    record Refusal(Entry entry, Fault fault) {}

    private record Outcome(@Nullable Fault fault, boolean changedRows) {}

    FaultSearch(SqlDatabase database, Session session, Rows rows, Precedents precedents, List<Entry> entries) {
        this.database = database;
        this.session = session;
        this.rows = rows;
        this.precedents = precedents;
        this.entries = entries;
    }

    List<Refusal> run() throws SQLException {
        settle(entries);
        if (!suspects.isEmpty()) {
            judgeSuspects();
        }
        return refusals;
    }

    List<Entry> written() {
        return written;
    }

    private void settle(List<Entry> part) throws SQLException {
        Fault fault = part.isEmpty() ? null : attempt(part, true).fault();
        if (fault == null) {
            written.addAll(part);
        } else if (part.size() == 1) {
            refuse(part.get(0), fault);
        } else if (++failures > MAX_FAILURES && entries.size() > SMALL_BATCH) {
            throw new SmallerBatchException(Math.max(SMALL_BATCH, entries.size() / 4));
        } else {
            settle(part.subList(0, part.size() / 2));
            settle(part.subList(part.size() / 2, part.size()));
        }
    }

    private void refuse(Entry entry, Fault fault) throws SQLException {
        refusals.add(new Refusal(entry, fault));
        if (fault.kind() == Fault.Kind.ROW || precedents.isToBlame(entry, fault)) {
            return;
        }
        suspects.put(entry, fault);
        if (suspects.size() == SUSPECTS_BEFORE_SAMPLING && written.isEmpty() && !standInPasses(entry)) {
            requireOneToPass(entries.subList(refusals.size(), entries.size()), fault);
        }
    }

    private void requireOneToPass(List<Entry> rest, Fault fault) throws SQLException {
        int step = Math.max(1, (rest.size() + SAMPLE_SIZE - 1) / SAMPLE_SIZE);
        for (int i = rest.size() - 1; i >= 0; i -= step) {
            if (attempt(List.of(rest.get(i)), false).changedRows()) {
                precedents.wasWritten(rest.get(i));
                return;
            }
        }
        throw fault.asOutage(null);
    }

    /** Writes all once more. An outage that began or ended during the search shows as another result. */
    private void judgeSuspects() throws SQLException {
        session.rollback();
        session.begin();
        Set<Entry> good = Collections.newSetFromMap(new IdentityHashMap<>());
        good.addAll(written);
        Set<Class<?>> witnessed = new HashSet<>();
        Refusal first = refusals.stream()
                .filter(refusal -> suspects.containsKey(refusal.entry()))
                .findFirst()
                .orElseThrow();
        if (standInPasses(first.entry())) {
            witnessed.add(first.entry().getClass());
        }
        List<Entry> again = entries.stream()
                .filter(entry -> good.contains(entry) || suspects.containsKey(entry))
                .toList();
        for (int from = 0, to = 1; from < again.size(); from = to++) {
            Entry entry = again.get(from);
            while (to < again.size()
                    && good.contains(entry)
                    && good.contains(again.get(to))
                    && again.get(to).getClass().equals(entry.getClass())) {
                to++;
            }
            Outcome outcome = attempt(again.subList(from, to), true);
            if (!Objects.equals(codeOf(outcome.fault()), codeOf(suspects.get(entry)))) {
                throw first.fault().asOutage(null);
            }
            if (outcome.changedRows()) {
                precedents.wasWritten(entry);
                witnessed.add(entry.getClass());
            }
        }
        if (!suspects.keySet().stream().allMatch(entry -> witnessed.contains(entry.getClass()))) {
            throw first.fault().asOutage(null);
        }
        suspects.forEach(precedents::wasToBlame);
    }

    private static @Nullable String codeOf(@Nullable Fault fault) {
        return fault == null ? null : String.valueOf(fault.code());
    }

    /** Rows that are prepared for can be written only for the batch's own entries. */
    private boolean standInPasses(Entry entry) throws SQLException {
        Optional<Entry> standIn = rows.prepares() ? Optional.empty() : precedents.standInFor(entry);
        return standIn.isPresent() && attempt(List.of(standIn.get()), false).changedRows();
    }

    private Outcome attempt(List<Entry> part, boolean keep) throws SQLException {
        boolean undoable = session.beginPart();
        long changes = session.changes();
        Fault fault = write(part);
        boolean undo = fault != null || !keep;
        if (undoable) {
            session.endPart(undo);
        } else if (undo) {
            session.rollback();
            session.begin();
            if (!written.isEmpty()) {
                rows.write(session, written);
            }
        }
        return new Outcome(fault, fault == null && session.changes() > changes);
    }

    private @Nullable Fault write(List<Entry> part) throws SQLException {
        try {
            rows.write(session, part);
            session.checkDeferredConstraints();
            return null;
        } catch (BadEntryException e) {
            return new Fault(Fault.Kind.ROW, String.valueOf(e.getMessage()), null);
        } catch (SQLException e) {
            Fault fault = database.fault(e);
            if (!fault.mayBlameARow()) {
                throw e;
            }
            return fault;
        }
    }
}
