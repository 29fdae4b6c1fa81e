package dev.millrace.sql.internal;

import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.FaultSearch.Refusal;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SqlDatabase;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds a record that is too much for the database's memory by itself, in a session that has the database alone. All
 * that it writes is rolled back.
 *
 * <p>The statement may be too much with any record, as when its tables have grown. So the record must fail twice, and
 * a witness must change rows in between. Only a large message needs none: it may fill a batch, and then none would come.
 */
final class ShortageSearch {
    private static final int LARGE_PAYLOAD_BYTES = 64 << 10;

    private final SqlDatabase database;
    private final Session session;
    private final Rows rows;
    private final Precedents precedents;

    private record Result(@Nullable Fault fault, boolean changedRows) {
        boolean isShortage() {
            return fault != null && fault.kind() == Fault.Kind.MEMORY;
        }
    }

    ShortageSearch(SqlDatabase database, Session session, Rows rows, Precedents precedents) {
        this.database = database;
        this.session = session;
        this.rows = rows;
        this.precedents = precedents;
    }

    /** The rows are prepared for these records. */
    Optional<Refusal> among(List<DataRecord> records) throws SQLException {
        DataRecord suspect = firstThatIsTooMuch(records);
        if (suspect == null) {
            return Optional.empty();
        }
        Optional<DataRecord> witness = witnessFor(suspect, records);
        Result witnessed = witness.isEmpty() ? new Result(null, false) : attempt(List.of(witness.get()));
        if (witnessed.isShortage() || !(witnessed.changedRows() || payloadBytes(suspect) > LARGE_PAYLOAD_BYTES)) {
            return Optional.empty();
        }
        return Optional.of(attempt(List.of(suspect)))
                .filter(Result::isShortage)
                .map(Result::fault)
                .map(shortage -> new Refusal(suspect, asBadRow(shortage)));
    }

    private @Nullable DataRecord firstThatIsTooMuch(List<DataRecord> part) throws SQLException {
        Result result = attempt(part);
        if (part.size() == 1) {
            return result.isShortage() ? part.get(0) : null;
        }
        // An ordinary bad row may hide a shortage behind it.
        if (result.fault() == null) {
            return null;
        }
        DataRecord found = firstThatIsTooMuch(part.subList(0, part.size() / 2));
        return found != null ? found : firstThatIsTooMuch(part.subList(part.size() / 2, part.size()));
    }

    private Optional<DataRecord> witnessFor(DataRecord suspect, List<DataRecord> records) {
        Optional<DataRecord> standIn = rows.prepares() ? Optional.empty() : precedents.standInFor(suspect);
        return standIn.or(() -> records.stream()
                .filter(other -> other.fault() == null
                        && other.entry().getClass().equals(suspect.entry().getClass())
                        && !other.entry().equals(suspect.entry()))
                .min(Comparator.comparingInt(ShortageSearch::payloadBytes)));
    }

    private static int payloadBytes(DataRecord record) {
        return record.entry() instanceof Message message ? message.payload().length : 0;
    }

    /** After its first line, the database advises settings that our users cannot reach. */
    private static Fault asBadRow(Fault shortage) {
        return new Fault(
                Fault.Kind.ROW,
                "storing this message alone takes more memory than the database may use: "
                        + shortage.message().lines().findFirst().orElse(""),
                shortage.code());
    }

    private Result attempt(List<DataRecord> part) throws SQLException {
        session.begin();
        long changes = session.ownChanges();
        try {
            rows.write(session, part);
            return new Result(null, session.ownChanges() > changes);
        } catch (BadEntryException e) {
            return new Result(new Fault(Fault.Kind.ROW, String.valueOf(e.getMessage()), e.code()), false);
        } catch (SQLException e) {
            Fault fault = database.fault(e);
            if (!fault.mayBlameARow() && fault.kind() != Fault.Kind.MEMORY) {
                throw e;
            }
            return new Result(fault, false);
        } finally {
            session.rollback();
        }
    }
}
