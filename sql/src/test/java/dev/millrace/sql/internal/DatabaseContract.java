package dev.millrace.sql.internal;

import dev.millrace.sql.internal.automatic.AutomaticTableContract;
import dev.millrace.sql.internal.automatic.LatestContract;
import dev.millrace.sql.internal.automatic.LeavesContract;
import dev.millrace.sql.internal.automatic.MergeContract;
import dev.millrace.sql.internal.history.HistoryContract;
import dev.millrace.sql.internal.rollup.ReadingSummariesContract;
import dev.millrace.sql.internal.rollup.RollupContract;
import dev.millrace.sql.internal.template.BindingContract;
import dev.millrace.sql.internal.template.ConversionContract;
import dev.millrace.sql.internal.template.FastPathContract;
import org.junit.jupiter.api.Nested;

/** What must hold in every database. Each database's module has one test that extends this. */
public abstract class DatabaseContract {
    private final TestedDatabase database;

    protected DatabaseContract(TestedDatabase database) {
        this.database = database;
    }

    @Nested
    class Sinks extends SinkContract {
        Sinks() {
            super(database);
        }
    }

    @Nested
    class JoinedCommits extends JoinedCommitContract {
        JoinedCommits() {
            super(database);
        }
    }

    @Nested
    class Bindings extends BindingContract {
        Bindings() {
            super(database);
        }
    }

    @Nested
    class Conversions extends ConversionContract {
        Conversions() {
            super(database);
        }
    }

    @Nested
    class FastPaths extends FastPathContract {
        FastPaths() {
            super(database);
        }
    }

    @Nested
    class AutomaticTables extends AutomaticTableContract {
        AutomaticTables() {
            super(database);
        }
    }

    @Nested
    class Merges extends MergeContract {
        Merges() {
            super(database);
        }
    }

    @Nested
    class PayloadLeaves extends LeavesContract {
        PayloadLeaves() {
            super(database);
        }
    }

    @Nested
    class BuiltInHistory extends HistoryContract {
        BuiltInHistory() {
            super(database);
        }
    }

    @Nested
    class LatestValues extends LatestContract {
        LatestValues() {
            super(database);
        }
    }

    @Nested
    class Rollups extends RollupContract {
        Rollups() {
            super(database);
        }
    }

    @Nested
    class SummariesOfReadings extends ReadingSummariesContract {
        SummariesOfReadings() {
            super(database);
        }
    }
}
