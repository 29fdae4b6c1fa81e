package dev.millrace.databases.sqlite.internal;

import static dev.millrace.sql.internal.template.FastPathContract.PLAIN;
import static dev.millrace.sql.internal.template.FastPathContract.UNKEYED;

import dev.millrace.sql.internal.DatabaseContract;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.TestedDatabase;
import dev.millrace.sql.internal.template.FastPathContract;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SqliteContractTest extends DatabaseContract {
    private static final TestedDatabase SQLITE = new TestedDatabase(
            () -> TestDestination.inFile("sqlite"),
            "json",
            Set.of(
                    TestedDatabase.Trait.DEFERRED_CONSTRAINTS,
                    TestedDatabase.Trait.INDEXES,
                    TestedDatabase.Trait.VIRTUAL_COLUMNS));

    SqliteContractTest() {
        super(SQLITE);
    }

    @Test
    void aBatchMeetsATriggerAsOneByOneWould() {
        FastPathContract.assertBatchedAsOneByOne(
                SQLITE,
                FastPathContract.of(
                        "trigger",
                        PLAIN,
                        UNKEYED,
                        "CREATE TRIGGER a AFTER INSERT ON t BEGIN UPDATE t SET v = v + 1 WHERE k = new.k; END"));
    }
}
