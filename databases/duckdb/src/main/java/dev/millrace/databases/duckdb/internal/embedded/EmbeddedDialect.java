package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Printable;
import dev.millrace.databases.duckdb.internal.DuckDialect;
import dev.millrace.databases.duckdb.internal.replica.Repeatability;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.database.DatabaseAddress;
import dev.millrace.sql.internal.database.NodeDatabase;
import dev.millrace.sql.internal.schema.BuiltInTables;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.sql.internal.syntax.Statement;
import org.jspecify.annotations.Nullable;

/** The node's own DuckDB, whose built-in tables only Millrace may write. */
final class EmbeddedDialect extends DuckDialect {

    @Override
    public DatabaseAddress address(String uri, @Nullable String username, @Nullable String password) {
        if (!uri.equals(SqlSettings.EMBEDDED)) {
            throw new InvalidInputException("write embedded by itself, or name a file, as in duckdb:///my.duckdb");
        }
        return new DatabaseAddress(uri, null, (poolSize, timeouts, node) -> {
            NodeDatabase database = node.get();
            if (database == null) {
                throw new InvalidInputException(
                        "there is no embedded database here; name a file, as in duckdb:///my.duckdb");
            }
            return database.asDestination(timeouts.query());
        });
    }

    @Override
    public boolean keepsHistory() {
        return true;
    }

    @Override
    public void checkTemplate(Statement statement) {
        WriteGuard.check(statement);
    }

    @Override
    public void checkTemplateInCluster(Statement statement) {
        Repeatability.require(statement);
    }

    @Override
    public TableName table(@Nullable String schema, String name) {
        if (BuiltInTables.isReserved(name)) {
            throw new InvalidInputException("the name " + Printable.quote(name) + " is kept for Millrace's own tables");
        }
        return super.table(schema, name);
    }
}
