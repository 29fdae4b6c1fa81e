package dev.millrace.sql.internal.automatic;

import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.database.TableAccess.Index;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** The index by which a message that comes again is found. */
final class MergeIndex {
    private static final String ID = Stamp.MQB_ID.column();
    private static final String SOURCE = Stamp.MQB_SOURCE.column();
    private static final List<String> ROW_KEY =
            List.of(ID, SOURCE, Stamp.MQB_DIGEST.column(), Stamp.MQB_INDEX.column());

    /** The unique index of a table that 0.1.0 made, which has room for one payload under each id. */
    private static final List<String> WITHOUT_DIGEST = List.of(ID, SOURCE, Stamp.MQB_INDEX.column());

    private MergeIndex() {}

    static void createInNewTable(TableAccess table) throws SQLException {
        table.createIndex(true, ROW_KEY);
    }

    /** Not a unique one: a partitioned table cannot have it, and it would not notice rows that have no digest. */
    static void createIfMissing(TableAccess table) throws SQLException {
        if (table.indexes().stream().noneMatch(MergeIndex::findsIds)) {
            table.createIndex(false, MergeKey.COLUMNS);
        }
    }

    private static boolean findsIds(Index index) {
        List<String> columns = index.columns();
        return columns.indexOf(ID) == 0 || (columns.indexOf(SOURCE) == 0 && columns.indexOf(ID) == 1);
    }

    /** Whether inserting a message for the second time is sure to fail. */
    static boolean refusesRepeats(TableAccess table) throws SQLException {
        return table.indexes().stream().anyMatch(index -> index.unique() && ROW_KEY.containsAll(index.columns()));
    }

    /** Only once an id is reused, since most tables never need it and indexing a large one takes long. */
    static void allowReusedIds(TableAccess table) throws SQLException {
        List<Index> narrow = table.indexes().stream()
                .filter(index -> index.unique()
                        && !index.backsConstraint()
                        && Set.copyOf(index.columns()).equals(Set.copyOf(WITHOUT_DIGEST)))
                .toList();
        if (!narrow.isEmpty()) {
            // First, since dropping an index keeps readers out until the commit.
            table.createIndex(false, MergeKey.COLUMNS);
        }
        for (Index index : narrow) {
            table.dropIndex(index);
        }
    }
}
