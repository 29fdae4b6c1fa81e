package dev.millrace.sql.internal;

import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.pipeline.SmallerBatchException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SqlDatabase;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the records to blame by halving, inside one transaction that ends up holding all the others. Each part is
 * written after the good parts before it, so a record meets just the rows it would have met had each gone alone.
 *
 * <p>A record whose error could also be an outage is a suspect. It is blamed only if it fails again after a witness, an
 * record for the same statement, has changed rows. Otherwise its error is thrown as the outage that it may be.
 */
final class FaultSearch {
    /** A large batch with many faults is cheaper to take again in small ones than to search to its end. */
    private static final int MAX_FAILURES = 64;

    private static final int SMALL_BATCH = 100;

    /** In an outage every record fails, so after this many suspects a sample of the rest decides whether to go on. */
    private static final int SUSPECTS_BEFORE_SAMPLING = 3;

    private static final int SAMPLE_SIZE = 16;

    private final SqlDatabase database;
    private final Session session;
    private final Rows rows;
    private final Precedents precedents;
    private final List<DataRecord> records;
    private final List<DataRecord> written = new ArrayList<>();
    private final List<Refusal> refusals = new ArrayList<>();
    private final IdentityHashMap<DataRecord, Fault> suspects = new IdentityHashMap<>();
    private final boolean isDivisible;
    private int failures;

    record Refusal(DataRecord record, Fault fault) {}

    private record Outcome(@Nullable Fault fault, boolean changedRows) {}

    FaultSearch(SqlDatabase database, Session session, Rows rows, Precedents precedents, List<DataRecord> records) {
        this.database = database;
        this.session = session;
        this.rows = rows;
        this.precedents = precedents;
        this.records = records.stream()
                .sorted(Comparator.comparing(record -> record.fault() == null))
                .toList();
        // A batch cannot end within an entry, so one entry could not come again smaller.
        this.isDivisible = records.size() > SMALL_BATCH
                && !records.get(0)
                        .entry()
                        .equals(records.get(records.size() - 1).entry());
    }

    List<Refusal> run() throws SQLException {
        // Those that could not be shaped need no search. They come first, while a failure has no rows to take back.
        int known =
                (int) records.stream().filter(record -> record.fault() != null).count();
        failures = known;
        requireFewFailures();
        for (DataRecord record : records.subList(0, known)) {
            settle(List.of(record));
        }
        settle(records.subList(known, records.size()));
        if (!suspects.isEmpty()) {
            judgeSuspects();
        }
        return refusals;
    }

    List<DataRecord> written() {
        return written;
    }

    private void settle(List<DataRecord> part) throws SQLException {
        Fault fault = part.isEmpty() ? null : attempt(part, true).fault();
        if (fault == null) {
            written.addAll(part);
        } else if (part.size() == 1) {
            refuse(part.get(0), fault);
        } else {
            failures++;
            requireFewFailures();
            settle(part.subList(0, part.size() / 2));
            settle(part.subList(part.size() / 2, part.size()));
        }
    }

    private void requireFewFailures() {
        if (failures > MAX_FAILURES && isDivisible) {
            throw new SmallerBatchException(Math.max(SMALL_BATCH, records.size() / 4));
        }
    }

    private void refuse(DataRecord record, Fault fault) throws SQLException {
        refusals.add(new Refusal(record, fault));
        if (fault.kind() == Fault.Kind.ROW || precedents.isToBlame(record, fault)) {
            return;
        }
        suspects.put(record, fault);
        if (suspects.size() == SUSPECTS_BEFORE_SAMPLING && written.isEmpty() && !standInPasses(record)) {
            requireOneToPass(records.subList(refusals.size(), records.size()), fault);
        }
    }

    private void requireOneToPass(List<DataRecord> rest, Fault fault) throws SQLException {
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
        Set<DataRecord> good = Collections.newSetFromMap(new IdentityHashMap<>());
        good.addAll(written);
        Set<Class<?>> witnessed = new HashSet<>();
        Refusal first = refusals.stream()
                .filter(refusal -> suspects.containsKey(refusal.record()))
                .findFirst()
                .orElseThrow();
        if (standInPasses(first.record())) {
            witnessed.add(kindOf(first.record()));
        }
        List<DataRecord> again = records.stream()
                .filter(record -> good.contains(record) || suspects.containsKey(record))
                .toList();
        for (int from = 0, to = 1; from < again.size(); from = to++) {
            DataRecord record = again.get(from);
            while (to < again.size()
                    && good.contains(record)
                    && good.contains(again.get(to))
                    && kindOf(again.get(to)).equals(kindOf(record))) {
                to++;
            }
            Outcome outcome = attempt(again.subList(from, to), true);
            if (!Objects.equals(codeOf(outcome.fault()), codeOf(suspects.get(record)))) {
                throw first.fault().asOutage(null);
            }
            if (outcome.changedRows()) {
                precedents.wasWritten(record);
                witnessed.add(kindOf(record));
            }
        }
        if (!suspects.keySet().stream().allMatch(record -> witnessed.contains(kindOf(record)))) {
            throw first.fault().asOutage(null);
        }
        suspects.forEach(precedents::wasToBlame);
    }

    /** Messages and events have statements of their own. */
    private static Class<?> kindOf(DataRecord record) {
        return record.entry().getClass();
    }

    private static @Nullable String codeOf(@Nullable Fault fault) {
        return fault == null ? null : String.valueOf(fault.code());
    }

    /** Rows that are prepared for can be written only for the batch's own records. */
    private boolean standInPasses(DataRecord record) throws SQLException {
        Optional<DataRecord> standIn = rows.prepares() ? Optional.empty() : precedents.standInFor(record);
        return standIn.isPresent() && attempt(List.of(standIn.get()), false).changedRows();
    }

    private Outcome attempt(List<DataRecord> part, boolean keep) throws SQLException {
        boolean undoable = session.beginPart();
        long changes = session.ownChanges();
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
        return new Outcome(fault, fault == null && session.ownChanges() > changes);
    }

    private @Nullable Fault write(List<DataRecord> part) throws SQLException {
        try {
            rows.write(session, part);
            session.checkDeferredConstraints();
            return null;
        } catch (BadEntryException e) {
            return new Fault(Fault.Kind.ROW, String.valueOf(e.getMessage()), e.code());
        } catch (SQLException e) {
            Fault fault = database.fault(e);
            if (!fault.mayBlameARow()) {
                throw e;
            }
            return fault;
        }
    }
}
