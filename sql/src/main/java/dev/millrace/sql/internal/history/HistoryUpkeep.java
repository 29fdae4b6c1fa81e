package dev.millrace.sql.internal.history;

import static dev.millrace.sql.internal.schema.BuiltInTables.READINGS;

import dev.millrace.core.internal.destination.Keep;
import dev.millrace.core.internal.destination.RollupSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.rollup.Backfill;
import dev.millrace.sql.internal.rollup.Retention;
import dev.millrace.sql.internal.rollup.RollupTable;
import dev.millrace.sql.internal.rollup.Upkeep;
import dev.millrace.sql.internal.rollup.Upkeep.Expiry;
import dev.millrace.sql.internal.rollup.Upkeep.Filling;
import dev.millrace.sql.internal.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The upkeep of one built-in table. */
public final class HistoryUpkeep implements Upkeep.Tended {
    private final Table table;
    private final Keep keep;
    private final List<RollupSettings> rollups;
    private final boolean isWritten;
    private final Backfill backfill = new Backfill(READINGS.name());

    private HistoryUpkeep(Table table, Keep keep, List<RollupSettings> rollups, boolean isWritten) {
        this.table = table;
        this.keep = keep;
        this.rollups = rollups;
        this.isWritten = isWritten;
    }

    /** For a table from which none is derived. */
    public static HistoryUpkeep of(Table table, Keep keep) {
        return new HistoryUpkeep(table, keep, List.of(), true);
    }

    /** Unless an integration writes readings, nobody else creates the tables that sum them up. */
    public static HistoryUpkeep ofReadings(Keep keep, List<RollupSettings> rollups, boolean isWritten) {
        return new HistoryUpkeep(READINGS, keep, rollups, isWritten);
    }

    @Override
    public List<Keep> keeps() {
        return RollupSettings.keeps(rollups, keep);
    }

    @Override
    public Filling fill(SqlWriter destination) {
        if (!table.equals(READINGS)) {
            return Filling.DONE;
        }
        if (!destination.transaction(this::isOurs)) {
            return isWritten ? Filling.UNOPENED : Filling.DONE;
        }
        SummaryTables tables = destination.transaction(session -> SummaryTables.survey(session, rollups));
        if (!destination.transaction(tables::areOpen)) {
            if (isWritten) {
                return Filling.UNOPENED;
            }
            destination.transaction(session -> {
                session.lock(READINGS.name().name());
                tables.open(session, List.of());
                return tables;
            });
        }
        List<Backfill.Step> steps = new ArrayList<>(tables.latest() ? List.of(LatestReadings.BACKFILL) : List.of());
        tables.rollups().forEach(rollup -> steps.add(rollup.backfill()));
        boolean more = false;
        for (Backfill.Step step : steps) {
            more |= destination.transaction(session -> backfill.isDue(session, step.table()))
                    && destination.transaction(session -> {
                        TableAccess.of(session, READINGS.name()).lockForMerging();
                        return backfill.advance(session, step);
                    });
        }
        return more ? Filling.UNDER_WAY : Filling.DONE;
    }

    @Override
    public List<Expiry> expiries(SqlWriter destination) {
        if (keeps().stream().allMatch(Keep.FOREVER::equals) || !destination.transaction(this::isOurs)) {
            return List.of();
        }
        List<Expiry> expiries = new ArrayList<>(List.of(new Expiry(Retention.of(table.name(), "time"), keep)));
        for (RollupSettings settings : rollups) {
            for (RollupTable rollup : destination
                    .transaction(session -> SummaryTables.survey(session, List.of(settings)))
                    .rollups()) {
                expiries.add(new Expiry(Retention.of(rollup), settings.keepOr(keep)));
            }
        }
        return expiries;
    }

    /** In a shared database, a table that merely has the same name is someone else's. */
    private boolean isOurs(Session session) throws SQLException {
        return session.exists(table.name())
                && session.writtenColumns(table.name()).stream()
                        .map(Session.Existing::name)
                        .toList()
                        .containsAll(table.columnNames());
    }
}
