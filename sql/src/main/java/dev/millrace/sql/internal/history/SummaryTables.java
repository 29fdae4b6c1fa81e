package dev.millrace.sql.internal.history;

import static dev.millrace.sql.internal.schema.BuiltInTables.READINGS;

import dev.millrace.core.internal.destination.RollupSettings;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.rollup.RollupTable;
import dev.millrace.sql.internal.rollup.UpkeepTable;
import dev.millrace.sql.internal.rollup.UpkeepTable.Extent;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which of the tables that sum up {@code readings} can be kept in a database. One that cannot is done without, since history
 * must not stop for it.
 *
 * @param notice why any cannot, and what to do about that
 */
record SummaryTables(
        boolean latest, List<RollupTable> rollups, @Nullable String notice) {
    static final SummaryTables NONE = new SummaryTables(false, List.of(), null);

    private static final String INTEGRATION = "readings";

    /** It changes nothing. */
    static SummaryTables survey(Session session, List<RollupSettings> wanted) throws SQLException {
        Survey survey = new Survey(session);
        boolean latest = survey.admits(LatestReadings.TABLE, List.of(LatestReadings.KEY));
        List<RollupTable> rollups = new ArrayList<>();
        for (RollupSettings settings : wanted) {
            RollupTable rollup = RollupTable.of(ReadingSummaries.SOURCE, settings);
            if (survey.admits(rollup.table(), List.of(List.of(RollupTable.TIME), rollup.index()))) {
                rollups.add(rollup);
            }
        }
        return new SummaryTables(latest, rollups, survey.notice());
    }

    List<TableName> names() {
        List<TableName> names = new ArrayList<>(latest ? List.of(LatestReadings.TABLE.name()) : List.of());
        rollups.forEach(rollup -> names.add(rollup.name()));
        return names;
    }

    /**
     * Creates what is missing, and has each table filled that may have missed a reading. The caller holds the lock, and feeds
     * them from here on.
     *
     * @param unfed those that this process is known to have left out
     */
    void open(Session session, List<TableName> unfed) throws SQLException {
        UpkeepTable upkeep = new UpkeepTable(session, READINGS.name());
        if (!names().isEmpty()) {
            upkeep.create();
        }
        // Each is entered before it is created, for where DDL commits.
        if (latest && enter(session, LatestReadings.TABLE.name(), Duration.ZERO, unfed)) {
            session.create(LatestReadings.TABLE);
            TableAccess.of(session, LatestReadings.TABLE.name()).createIndex(false, LatestReadings.KEY);
        }
        for (RollupTable rollup : rollups) {
            if (enter(session, rollup.name(), Duration.ofSeconds(rollup.grid().seconds()), unfed)) {
                rollup.fit(session);
            }
        }
        upkeep.feedOnly(INTEGRATION, names());
    }

    /** Whether each is there, and is being fed. */
    boolean areOpen(Session session) throws SQLException {
        UpkeepTable upkeep = new UpkeepTable(session, READINGS.name());
        for (TableName table : names()) {
            if (upkeep.of(table).map(Extent::filledFrom).isEmpty() || !session.exists(table)) {
                return false;
            }
        }
        return true;
    }

    /** Returns whether the table is yet to be created. */
    private static boolean enter(Session session, TableName table, Duration every, List<TableName> unfed)
            throws SQLException {
        UpkeepTable upkeep = new UpkeepTable(session, READINGS.name());
        Optional<Extent> known = upkeep.of(table);
        boolean missing = !session.exists(table);
        if (missing || known.isEmpty()) {
            upkeep.startAnew(table, INTEGRATION, every, ReadingSummaries.SOURCE.series());
        } else if (known.get().filledFrom() == null || unfed.contains(table)) {
            upkeep.resume(table, INTEGRATION);
        }
        return missing;
    }

    private static final class Survey {
        private final Session session;
        private final UpkeepTable upkeep;
        private final List<String> leftOut = new ArrayList<>();
        private final List<String> grants = new ArrayList<>();
        private final List<String> taken = new ArrayList<>();
        private final boolean isBarred;
        private @Nullable String lack;

        Survey(Session session) throws SQLException {
            this.session = session;
            this.upkeep = new UpkeepTable(session, READINGS.name());
            lack = session.lacksRights(upkeep.name()).orElse(null);
            if (lack != null) {
                grants.add(session.grant(upkeep.name(), upkeep.definitions()));
            }
            isBarred = lack != null;
        }

        boolean admits(Table table, List<List<String>> indexes) throws SQLException {
            TableName name = table.name();
            if (isAnothers(table)) {
                taken.add(name.name()
                        + " is not kept, because a table or a view of your own has that name. Rename that.");
                return false;
            }
            Optional<String> own = session.lacksRights(name);
            if (own.isPresent()) {
                lack = own.get();
                grants.add(TableAccess.of(session, name).grant(table.columns(), indexes));
            }
            if (own.isPresent() || isBarred) {
                leftOut.add(name.name());
            }
            return own.isEmpty() && !isBarred;
        }

        /** An empty table with just our columns is taken to be what an administrator has made for us. */
        private boolean isAnothers(Table table) throws SQLException {
            TableAccess access = TableAccess.of(session, table.name());
            if (access.isView()) {
                return true;
            }
            List<String> columns =
                    access.columns().stream().map(Session.Existing::name).toList();
            if (columns.isEmpty()) {
                return false;
            }
            if (isBarred || upkeep.of(table.name()).isPresent()) {
                return !columns.containsAll(table.columnNames());
            }
            return !columns.equals(table.columnNames())
                    || access.indexes().stream().anyMatch(TableAccess.Index::unique)
                    || (session.lacksRights(table.name()).isEmpty() && !access.isEmpty());
        }

        @Nullable
        String notice() {
            List<String> sentences = new ArrayList<>(taken);
            if (!leftOut.isEmpty()) {
                sentences.add("history goes on without " + String.join(" and ", leftOut) + ", because " + lack
                        + ". Have an administrator run: " + String.join(" ", grants));
            }
            return sentences.isEmpty() ? null : String.join(" ", sentences);
        }
    }
}
